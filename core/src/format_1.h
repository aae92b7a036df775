#pragma once

#include "container.h"

/* The same model as a file of today's format, in `file`'s scratch memory. Its header keeps the old
 * checksum, which gives the version. It is empty if something is wrong, which `file` then notes. */
Bytes from_format_1(Container *file, bool checks_sum);
