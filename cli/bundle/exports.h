/* Renders the pages of a study into its bundle. The working folder is the study's. */
#pragma once

#include "lab/bundle/writer.h"
#include "views/page/page.h"

/* The pages, for those who have no clrlens. `verdicts` is the page of `clrlens check`. */
bool bundle_seal_exports(BundleWriter *writer, const Page *verdicts, Error *error);
