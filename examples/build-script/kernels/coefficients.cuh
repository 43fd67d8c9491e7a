#pragma once

// Highest power first. Edit them, and cargo compiles the kernels again.
__constant__ float coefficients[3] = {2, -3, 5};
