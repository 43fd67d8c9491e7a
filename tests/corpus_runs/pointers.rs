//! `pointers.cu`.

use ptx_runtime::LaunchConfig;

use crate::data::{bytes, numbers, tabulate};
use crate::run::{BLOCK, NULL, Run, THREADS, address, grid, one_thread};

checks![
    saxpy,
    add_restrict,
    nonconst_only_read,
    const_cast_away,
    byte_offset,
    bare_offset,
    pitched,
    unused_pointer,
    only_null_checked,
    optional_bias,
    select_source,
    select_target,
    ping_pong,
    via_callee,
    via_returned_pointer,
    pointer_to_table,
    pointer_to_global,
    through_table,
    local_table,
    atomics,
    atomic_max_float,
    copy_floats,
    copy_doubles,
    copy_void,
    copy_floats_as_words,
    zero_floats,
    vector_scale,
    struct_pointer,
    walk_list,
    gather,
    begin_end,
    align_up,
    spin_on_flag,
    inline_asm_store,
    shared_or_global,
    integer_as_address,
];

fn saxpy(run: &Run) {
    let (x, y) = (numbers::<f32>(70, 1), numbers::<f32>(70, 2));
    let out = run.upload(&y);
    run.launch(grid(), &[&70, &2.5f32, &run.upload(&x), &out]);
    assert_eq!(run.download(&out), tabulate(70, |i| 2.5 * x[i] + y[i]));
}

fn add_restrict(run: &Run) {
    let (a, b) = (numbers::<f64>(777, 1), numbers::<f64>(777, 2));
    let out = run.zeros::<f64>(777);
    run.launch(grid(), &[&run.upload(&a), &run.upload(&b), &out, &777usize]);
    assert_eq!(run.download(&out), tabulate(777, |i| a[i] + b[i]));
}

fn nonconst_only_read(run: &Run) {
    let out = run.zeros::<f32>(THREADS);
    run.launch(
        grid(),
        &[
            &run.upload(&tabulate(THREADS, |i| (i * i) as f32 / 4.0)),
            &out,
        ],
    );
    assert_eq!(run.download(&out), tabulate(THREADS, |i| i as f32 / 2.0));
}

fn const_cast_away(run: &Run) {
    let values = numbers::<i32>(THREADS, 1);
    let out = run.upload(&values);
    run.launch(grid(), &[&out]);
    assert_eq!(run.download(&out), tabulate(THREADS, |i| values[i] + 1));
}

fn byte_offset(run: &Run) {
    let (data, out) = (bytes(THREADS + 13), run.zeros::<u8>(THREADS));
    run.launch(grid(), &[&13u64, &run.upload(&data), &out]);
    assert_eq!(
        run.download(&out),
        tabulate(THREADS, |i| data[13 + i] ^ 0x5a)
    );
}

fn bare_offset(run: &Run) {
    let out = run.zeros::<u8>(5);
    run.launch(one_thread(), &[&out, &3usize]);
    assert_eq!(run.download(&out), [0, 0, 0, 1, 0]);
}

fn pitched(run: &Run) {
    let (rows, pitch) = (11usize, BLOCK + 3);
    let values = numbers::<f32>(rows * pitch, 1);
    let image = run.upload(&values);
    run.launch(
        LaunchConfig::new(1, BLOCK as u32),
        &[&image, &(4 * pitch), &rows],
    );
    let halved = |i: usize| {
        if i % pitch < BLOCK {
            values[i] / 2.0
        } else {
            values[i]
        }
    };
    assert_eq!(run.download(&image), tabulate(values.len(), halved));
}

fn unused_pointer(run: &Run) {
    let out = run.zeros::<i32>(THREADS);
    run.launch(grid(), &[&NULL, &NULL, &out]);
    assert_eq!(run.download(&out), [7; THREADS]);
}

fn only_null_checked(run: &Run) {
    let out = run.zeros::<i32>(THREADS);
    for (pointer, count, expected) in [(NULL, 1u64 << 40, 2), (address(&out), 0, 1)] {
        run.launch(grid(), &[&pointer, &count, &out]);
        assert_eq!(run.download(&out), [expected; THREADS]);
    }
}

fn optional_bias(run: &Run) {
    let (values, bias) = (numbers::<f32>(THREADS, 1), numbers::<f32>(BLOCK, 2));
    let out = run.zeros::<f32>(THREADS);
    run.launch(grid(), &[&run.upload(&values), &NULL, &out]);
    assert_eq!(run.download(&out), values);
    run.launch(grid(), &[&run.upload(&values), &run.upload(&bias), &out]);
    assert_eq!(
        run.download(&out),
        tabulate(THREADS, |i| values[i] + bias[i % BLOCK])
    );
}

fn select_source(run: &Run) {
    let (a, b) = (numbers::<f32>(THREADS, 1), numbers::<f32>(THREADS, 2));
    let out = run.zeros::<f32>(THREADS);
    for (which, source) in [(0, &b), (5, &a)] {
        run.launch(grid(), &[&run.upload(&a), &run.upload(&b), &out, &which]);
        assert_eq!(run.download(&out), tabulate(THREADS, |i| source[i] + 1.0));
    }
}

fn select_target(run: &Run) {
    let values = numbers::<i32>(THREADS, 1);
    let (even, odd) = (run.zeros::<i32>(THREADS), run.zeros::<i32>(THREADS));
    run.launch(grid(), &[&even, &odd, &run.upload(&values)]);
    for (out, parity) in [(even, 0), (odd, 1)] {
        let kept = |i: usize| {
            if values[i] & 1 == parity {
                values[i]
            } else {
                0
            }
        };
        assert_eq!(run.download(&out), tabulate(THREADS, kept));
    }
}

fn ping_pong(run: &Run) {
    let values = numbers::<f32>(BLOCK, 1);
    let (a, b) = (run.upload(&values), run.zeros::<f32>(BLOCK));
    run.launch(LaunchConfig::new(1, BLOCK as u32), &[&a, &b, &7]);
    assert_eq!(run.download(&a), tabulate(BLOCK, |i| values[i] / 64.0));
    assert_eq!(run.download(&b), tabulate(BLOCK, |i| values[i ^ 1] / 128.0));
}

fn via_callee(run: &Run) {
    let values = numbers::<f32>(2 * THREADS, 1);
    let out = run.zeros::<f32>(2 * THREADS);
    run.launch(grid(), &[&run.upload(&values), &out]);
    let expected: Vec<_> = values
        .chunks(2)
        .flat_map(|v| [v[0] * v[1], -v[0] * v[1]])
        .collect();
    assert_eq!(run.download(&out), expected);
}

fn via_returned_pointer(run: &Run) {
    let width = BLOCK + 5;
    let out = run.zeros::<i32>(2 * width);
    run.launch(grid(), &[&out, &width]);
    assert_eq!(
        run.download(&out),
        tabulate(2 * width, |i| if i % width < BLOCK { 3 } else { 0 })
    );
}

fn pointer_to_table(run: &Run) {
    let (table, base) = (run.zeros::<u64>(THREADS), run.zeros::<f32>(3 * THREADS));
    run.launch(grid(), &[&table, &base, &3usize]);
    assert_eq!(
        run.download(&table),
        tabulate(THREADS, |i| address(&base) + 12 * i as u64)
    );
}

fn pointer_to_global(run: &Run) {
    let target = run.zeros::<f32>(1);
    run.launch(one_thread(), &[&target]);
    assert_eq!(run.variable::<u64>("remembered"), address(&target));
}

fn through_table(run: &Run) {
    let (values, scales) = (numbers::<f32>(BLOCK, 1), [2f32, -3.0]);
    let rows = scales.map(|_| run.upload(&values));
    run.launch(
        grid(),
        &[
            &run.upload(&rows.each_ref().map(address)),
            &run.upload(&scales),
        ],
    );
    for (row, scale) in rows.iter().zip(scales) {
        assert_eq!(run.download(row), tabulate(BLOCK, |i| values[i] * scale));
    }
}

fn local_table(run: &Run) {
    let picks = numbers::<i32>(THREADS, 1);
    let [a, b, c] = [(); 3].map(|()| run.zeros::<f32>(THREADS));
    run.launch(grid(), &[&a, &b, &c, &run.upload(&picks)]);
    for (index, out) in (0..).zip([a, b, c]) {
        assert_eq!(
            run.download(&out),
            tabulate(THREADS, |i| f32::from(picks[i] as u32 % 3 == index))
        );
    }
}

fn atomics(run: &Run) {
    let values = numbers::<i32>(THREADS, 1);
    let (lowest, highest) = (run.zeros::<i32>(1), run.zeros::<u32>(1));
    let (single, double, ticket) = (
        run.zeros::<f32>(1),
        run.zeros::<f64>(1),
        run.zeros::<u64>(1),
    );
    run.launch(
        grid(),
        &[
            &lowest,
            &highest,
            &single,
            &double,
            &ticket,
            &run.upload(&values),
        ],
    );
    let total: i32 = values.iter().sum();
    assert_eq!(run.download(&lowest).first(), values.iter().min());
    assert_eq!(
        run.download(&highest).pop(),
        values.iter().map(|&v| v as u32).max()
    );
    assert_eq!(run.download(&single), [total as f32]);
    assert_eq!(run.download(&double), [f64::from(total)]);
    assert!((1..THREADS as u64).contains(&run.download(&ticket)[0]));
}

fn atomic_max_float(run: &Run) {
    let mut values = numbers::<f32>(THREADS, 1);
    values[57] = -61.5;
    let best = run.zeros::<f32>(1);
    run.launch(grid(), &[&best, &run.upload(&values)]);
    assert_eq!(run.download(&best), [61.5]);
}

fn copy_floats(run: &Run) {
    let (values, out) = (numbers::<f32>(70, 1), run.zeros::<f32>(70));
    run.launch(grid(), &[&out, &run.upload(&values), &70u32]);
    assert_eq!(run.download(&out), values);
}

fn copy_doubles(run: &Run) {
    let (values, out) = (numbers::<f64>(THREADS, 1), run.zeros::<f64>(THREADS));
    run.launch(grid(), &[&out, &run.upload(&values)]);
    assert_eq!(run.download(&out), values);
}

fn copy_void(run: &Run) {
    let (data, out) = (bytes(7 * THREADS), run.zeros::<u8>(7 * THREADS));
    run.launch(grid(), &[&out, &run.upload(&data), &7usize]);
    assert_eq!(run.download(&out), data);
}

fn copy_floats_as_words(run: &Run) {
    let (values, out) = (
        numbers::<f32>(4 * THREADS, 1),
        run.zeros::<f32>(4 * THREADS),
    );
    run.launch(grid(), &[&out, &run.upload(&values)]);
    assert_eq!(run.download(&out), values);
}

fn zero_floats(run: &Run) {
    let out = run.upload(&[1f32; THREADS]);
    run.launch(grid(), &[&out]);
    assert_eq!(run.download(&out), [0.0; THREADS]);
}

fn vector_scale(run: &Run) {
    let (values, out) = (
        numbers::<f32>(4 * THREADS, 1),
        run.zeros::<f32>(4 * THREADS),
    );
    run.launch(grid(), &[&run.upload(&values), &out, &1.5f32]);
    assert_eq!(
        run.download(&out),
        tabulate(values.len(), |i| values[i] * 1.5)
    );
}

fn struct_pointer(run: &Run) {
    let (x, y) = (numbers::<f32>(THREADS, 1), numbers::<f32>(THREADS, 2));
    let particle = |i: usize, cell: i32| [x[i].to_bits(), y[i].to_bits(), cell as u32];
    let particles = run.upload(&tabulate(THREADS, |i| particle(i, 0)));
    run.launch(grid(), &[&particles, &7f32]);
    let placed = |i: usize| particle(i, x[i] as i32 / 7 + 64 * (y[i] as i32 / 7));
    assert_eq!(run.download(&particles), tabulate(THREADS, placed));
}

fn walk_list(run: &Run) {
    let mut nodes = vec![run.upload(&[NULL, 1])];
    for value in [20, 300] {
        nodes.insert(0, run.upload(&[address(&nodes[0]), value]));
    }
    let sum = run.zeros::<i32>(1);
    run.launch(one_thread(), &[&nodes[0], &sum]);
    assert_eq!(run.download(&sum), [321]);
}

fn gather(run: &Run) {
    let (values, indices) = (numbers::<f32>(101, 1), numbers::<i64>(THREADS, 2));
    let (source, out) = (run.upload(&values), run.zeros::<f32>(THREADS));
    // From the middle, so that indices can be negative.
    run.launch(
        grid(),
        &[&run.upload(&indices), &(address(&source) + 4 * 50), &out],
    );
    assert_eq!(
        run.download(&out),
        tabulate(THREADS, |i| 2.0 * values[(50 + indices[i]) as usize])
    );
}

fn begin_end(run: &Run) {
    let values = run.upload(&[42, 1, 2]);
    for (count, expected_first) in [(0, 0), (3, 42)] {
        let (length, first) = (run.upload(&[u64::MAX]), run.zeros::<i32>(1));
        run.launch(
            one_thread(),
            &[&values, &(address(&values) + 4 * count), &length, &first],
        );
        assert_eq!(
            (run.download(&length)[0], run.download(&first)[0]),
            (count, expected_first)
        );
    }
}

fn align_up(run: &Run) {
    let out = run.zeros::<u8>(16 + THREADS);
    run.launch(grid(), &[&(address(&out) + 3)]);
    assert_eq!(
        run.download(&out),
        tabulate(16 + THREADS, |i| if i < 16 { 0 } else { 0xff })
    );
}

fn spin_on_flag(run: &Run) {
    let reply = run.zeros::<i32>(1);
    run.launch(grid(), &[&run.upload(&[9]), &reply]);
    assert_eq!(run.download(&reply), [1]);
}

fn inline_asm_store(run: &Run) {
    let out = run.zeros::<u32>(THREADS);
    run.launch(grid(), &[&out, &41u32]);
    assert_eq!(run.download(&out), [42; THREADS]);
}

fn shared_or_global(run: &Run) {
    for fits in [false, true] {
        let (spill, out) = (run.zeros::<f32>(64), run.zeros::<f32>(64));
        run.launch(LaunchConfig::new(1, 64), &[&spill, &i32::from(fits), &out]);
        assert_eq!(run.download(&out), tabulate(64, |i| 63.0 - i as f32));
        assert_eq!(
            run.download(&spill),
            tabulate(64, |i| if fits { 0.0 } else { i as f32 })
        );
    }
}

fn integer_as_address(run: &Run) {
    let out = run.zeros::<f32>(THREADS);
    run.launch(grid(), &[&address(&out), &2.5f32]);
    assert_eq!(run.download(&out), [2.5; THREADS]);
}
