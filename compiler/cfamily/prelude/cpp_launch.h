namespace slang {

// Runs each thread inside `grid` of the groups from `first` up to `end`, numbered with x changing fastest.
template <class Run> void run_groups(Array<uint, 3> size, Array<uint, 3> grid, uint64_t first, uint64_t end, Run run) {
    Array<uint, 3> count;
    uint64_t total = 1;
    for (uint axis = 0; axis < 3; axis++) total *= count[axis] = grid[axis] / size[axis] + (grid[axis] % size[axis] != 0);
    for (uint64_t number = first; number < end && number < total; number++) {
        const Array<uint, 3> group = {uint(number % count[0]), uint(number / count[0] % count[1]), uint(number / count[0] / count[1])};
        for (uint z = 0; z < size[2]; z++)
            for (uint y = 0; y < size[1]; y++)
                for (uint x = 0; x < size[0]; x++) {
                    const Thread thread = thread_at(size, count, group, {x, y, z});
                    if (is_inside(thread, grid)) run(thread);
                }
    }
}

} // namespace slang
