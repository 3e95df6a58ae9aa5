#include "views/requests/state.h"

const Option OPTION_REQUESTS_GROUP = {"group", VALUE_CHOICE, "BY",
                                      "a row for each request, route, or range of duration",
                                      .choices = "route|request|duration"};
const Option OPTION_ROUTE = {"route", VALUE_TEXT, "PAT",
                             "only these routes, such as 'GET /orders/{id}'", .drills = true};
const Option OPTION_ACTIVITY = {"activity", VALUE_TEXT, "PAT",
                                .help =
                                    "list this start and stop activity of an EventSource instead"};
const Option OPTION_POOL = {"pool", VALUE_NONE,
                            .help = "list the code that blocked a starved thread pool"};
