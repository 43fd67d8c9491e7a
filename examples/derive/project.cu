// nvcc -ptx -arch=sm_75 project.cu
struct Camera { float origin[2]; double zoom; bool mirrored; };
struct Point { float x, y; };

extern "C" __global__ void __launch_bounds__(128) project(Camera camera, const Point* world, Point* screen, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = (world[i].x - camera.origin[0]) * camera.zoom;
    float y = (world[i].y - camera.origin[1]) * camera.zoom;
    screen[i] = {camera.mirrored ? -x : x, y};
}
