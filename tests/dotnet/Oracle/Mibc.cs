using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.Json;

namespace Oracle;

// Walks every instruction of a .mibc, and decodes every signature that it refers to.
internal sealed class Mibc(MetadataReader reader) : ISignatureTypeProvider<string, object?>
{
    private string Type(EntityHandle handle) => handle.Kind == HandleKind.TypeSpecification
        ? reader.GetTypeSpecification((TypeSpecificationHandle)handle).DecodeSignature(this, null)
        : GetTypeFromReference(reader, (TypeReferenceHandle)handle, 0);

    private string Name(EntityHandle handle, string arguments = "")
    {
        if (handle.Kind == HandleKind.MethodSpecification)
        {
            MethodSpecification generic = reader.GetMethodSpecification((MethodSpecificationHandle)handle);
            return Name(generic.Method, $"<{string.Join(",", generic.DecodeSignature(this, null))}>");
        }
        if (handle.Kind == HandleKind.MethodDefinition)
            return reader.GetString(reader.GetMethodDefinition((MethodDefinitionHandle)handle).Name);
        if (handle.Kind != HandleKind.MemberReference)
            return Type(handle);
        MemberReference member = reader.GetMemberReference((MemberReferenceHandle)handle);
        MethodSignature<string> signature = member.DecodeMethodSignature(this, null);
        return $"{signature.ReturnType} {Type(member.Parent)}::{reader.GetString(member.Name)}{arguments}" +
               $"({string.Join(",", signature.ParameterTypes)})";
    }

    private List<object?> Items(BlobReader il)
    {
        List<object?> items = [];
        while (il.RemainingBytes > 0)
        {
            var op = (ILOpCode)il.ReadByte();
            items.Add(op switch
            {
                ILOpCode.Ldstr => reader.GetUserString(MetadataTokens.UserStringHandle(il.ReadInt32())),
                ILOpCode.Ldtoken => Name(MetadataTokens.EntityHandle(il.ReadInt32())),
                >= ILOpCode.Ldc_i4_m1 and <= ILOpCode.Ldc_i4_8 => (int)op - (int)ILOpCode.Ldc_i4_0,
                ILOpCode.Ldc_i4_s => il.ReadSByte(),
                ILOpCode.Ldc_i4 => il.ReadInt32(),
                ILOpCode.Ldc_i8 => il.ReadInt64(),
                ILOpCode.Pop or ILOpCode.Ret => null,
                _ => throw new InvalidDataException($"a .mibc has no {op}"),
            });
        }
        return items;
    }

    public static void Report(string path)
    {
        using PEReader file = new(File.OpenRead(path));
        MetadataReader reader = file.GetMetadataReader();
        Console.WriteLine(JsonSerializer.Serialize(reader.MethodDefinitions.Select(reader.GetMethodDefinition).ToDictionary(
            method => reader.GetString(method.Name),
            method => new Mibc(reader).Items(file.GetMethodBody(method.RelativeVirtualAddress).GetILReader()))));
    }

    public string GetTypeFromReference(MetadataReader from, TypeReferenceHandle handle, byte kind)
    {
        TypeReference type = from.GetTypeReference(handle);
        string name = $"{from.GetString(type.Namespace)}.{from.GetString(type.Name)}".TrimStart('.');
        string prefix = kind == (byte)SignatureTypeKind.ValueType ? "struct " : "";
        return type.ResolutionScope.Kind == HandleKind.TypeReference
            ? $"{prefix}{Type(type.ResolutionScope)}/{name}"
            : $"{prefix}[{from.GetString(from.GetAssemblyReference((AssemblyReferenceHandle)type.ResolutionScope).Name)}]{name}";
    }

    public string GetTypeFromDefinition(MetadataReader from, TypeDefinitionHandle handle, byte kind) => throw new InvalidDataException();
    public string GetTypeFromSpecification(MetadataReader from, object? context, TypeSpecificationHandle handle, byte kind) => Type(handle);
    public string GetPrimitiveType(PrimitiveTypeCode code) => code.ToString();
    public string GetSZArrayType(string element) => element + "[]";
    public string GetArrayType(string element, ArrayShape shape) => $"{element}[{new string(',', shape.Rank - 1)}]";
    public string GetByReferenceType(string element) => element + "&";
    public string GetPointerType(string element) => element + "*";
    public string GetPinnedType(string element) => element;
    public string GetModifiedType(string modifier, string type, bool isRequired) => $"{type} mod({modifier})";
    public string GetFunctionPointerType(MethodSignature<string> signature) => "fnptr";
    public string GetGenericMethodParameter(object? context, int index) => $"!!{index}";
    public string GetGenericTypeParameter(object? context, int index) => $"!{index}";
    public string GetGenericInstantiation(string type, System.Collections.Immutable.ImmutableArray<string> arguments) =>
        $"{type}<{string.Join(",", arguments)}>";
}
