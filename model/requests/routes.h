/* Groups paths that differ only in ids, since no event names a request's route. */
#pragma once

#include "model/core/array.h"
#include "model/core/names.h"

typedef struct {
    Slice text; /* GET /orders/17, or host:80/orders/17 */
    size_t requests;
    NameId route; /* the result: GET /orders/{id} */
} RoutedPath;

typedef ARRAY(RoutedPath) RoutedPaths;

/* Of distinct paths. The caller frees the names of the routes. */
NEVER_NULL Names *routes_assign(RoutedPaths *paths);
