/* Warnings that the recording may not be of the page that was meant, or that a replay will differ from it. */
#pragma once

#include "archives/archive.h"
#include "recorder/capture.h"

/* Call once the archive has its URLs and the loads are redacted, as notes quote them. */
void notes_add(Archive *archive, const LoadOptions *options, const Capture *capture);
