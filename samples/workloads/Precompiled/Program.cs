// Without an argument, runs a method for each reason to have no R2R code. With "circle" or "square", calls that shape.
Console.WriteLine(args.Length == 0 ? Precompiled.Reasons.Run() : Precompiled.Shapes.Run(args[0]));
