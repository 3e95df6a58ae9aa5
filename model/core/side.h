/* The two sides of any comparison. */
#pragma once

enum { SIDE_BASE, SIDE_SUBJECT, SIDE_COUNT };
