#pragma once

// Prints each driver in the folder's headers that the sweep does not call, with the reason. Returns false if one has
// none.
bool report_coverage(const char* include_folder);
