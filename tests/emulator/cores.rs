//! Blocks give the same results and reports on several of the host's threads as on one.

use ptx_runtime::emulator::{Check, FaultKind, POISON, Settings};
use ptx_runtime::{Device, LaunchConfig, Module, Result};

use crate::support::{fault, kernel, recent_snippet, run};

const BLOCKS: u32 = 64;
const THREADS: u32 = 64;
const WORDS: usize = (BLOCKS * THREADS) as usize;

/// A kernel that takes long enough to be shared out. `%r1` is the block's index, `%r2` the thread's
/// in the grid, and `%a` the address of that word of the data.
fn slow_kernel(declarations: &str, body: &str) -> Module {
    let body = format!(
        "mov.u32 %r3, 0;
        delay: add.u32 %r3, %r3, 1; setp.lt.u32 %p, %r3, 500; @%p bra delay;
        mov.u32 %r1, %ctaid.x; mad.lo.u32 %r2, %r1, {THREADS}, %r0; mad.wide.u32 %a, %r2, 4, %data;
        {body}"
    );
    recent_snippet(declarations, &body)
}

/// The data after a launch on zeros, and what it printed. They must not depend on the host's threads.
fn outcome(settings: Settings, module: &Module) -> (Result<Vec<u32>>, String) {
    let [one, four] = [1, 4].map(|threads| {
        let settings = settings.host_threads(threads).capture_printf(true);
        let device = Device::emulated_with(settings).unwrap();
        let config = LaunchConfig::new(BLOCKS, THREADS);
        let result = run(&device, module, "test", config, &[0; WORDS], 0);
        (result, device.take_printed())
    });
    let comparable = |(result, printed): &(Result<Vec<u32>>, String)| {
        (
            result.as_ref().map_err(ToString::to_string).cloned(),
            printed.clone(),
        )
    };
    assert_eq!(comparable(&one), comparable(&four));
    four
}

fn result(body: &str) -> Result<Vec<u32>> {
    outcome(Settings::default(), &slow_kernel("", body)).0
}

fn words(word: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..WORDS as u32).map(word).collect()
}

#[test]
fn blocks_may_write_neighbouring_bytes() {
    let body = "mad.lo.u32 %r3, %r0, 64, %r1; mad.wide.u32 %a, %r3, 1, %data;
        ld.u8 %r3, [%a]; add.u32 %r3, %r3, %r1; st.u8 [%a], %r3;";
    let expected = words(|at| match at < BLOCKS * THREADS / 4 {
        true => u32::from_le_bytes([0, 1, 2, 3].map(|byte| ((4 * at + byte) % BLOCKS) as u8)),
        false => 0,
    });
    assert_eq!(result(body).unwrap(), expected);
}

#[test]
fn atomics_take_effect_in_order() {
    let body = "atom.add.u32 %r3, [%data], 1; setp.ne.u32 %p, %r2, 0; @%p st.u32 [%a], %r3;";
    let expected = words(|at| if at == 0 { WORDS as u32 } else { at });
    assert_eq!(result(body).unwrap(), expected);
}

#[test]
fn a_block_may_wait_for_the_one_before() {
    let body = "mov.u32 %r3, 0; setp.eq.u32 %p, %r1, 0; @%p bra done;
        wait: ld.acquire.gpu.u32 %r3, [%a + -256]; setp.eq.u32 %p, %r3, 0; @%p bra wait;
        done: add.u32 %r3, %r3, 1; st.release.gpu.u32 [%a], %r3;";
    assert_eq!(result(body).unwrap(), words(|at| at / THREADS + 1));
}

#[test]
fn a_race_between_distant_blocks_is_reported_or_runs_in_order() {
    let body = "add.u32 %r3, %r2, 1; setp.eq.u32 %p, %r2, 4095; @%p ld.u32 %r3, [%data + 20];
        st.u32 [%a], %r3;";
    let race = fault(result(body));
    assert_eq!((race.kind, race.block), (FaultKind::Race, [63, 0, 0]));

    let unchecked = Settings::default().check(Check::Races, false);
    let (data, _) = outcome(unchecked, &slow_kernel("", body));
    assert_eq!(
        data.unwrap(),
        words(|at| if at == 4095 { 6 } else { at + 1 })
    );
}

/// No view tells that a kernel writes these, so they are first read in place.
const VARIABLES: &str = ".global .u32 first[4096], second[4096], third[4096];";

#[test]
fn memory_that_was_only_read_may_turn_out_to_be_written() {
    // Each variable is first written later in the grid than the one before.
    let increment = |(name, from_block)| {
        format!(
            "mov.u64 %b, {name}; mad.wide.u32 %b, %r2, 4, %b; ld.global.u32 %r3, [%b];
            add.u32 %r3, %r3, 1; setp.ge.u32 %p, %r1, {from_block}; @%p st.global.u32 [%b], %r3;
            ld.global.u32 %r3, [%b]; add.u32 %sum, %sum, %r3;"
        )
    };
    let steps = [("first", 0), ("second", 20), ("third", 63)].map(increment);
    let body = format!(
        ".reg .u32 %sum; mov.u32 %sum, 0; {} st.u32 [%a], %sum;",
        steps.concat()
    );
    let (data, _) = outcome(Settings::default(), &slow_kernel(VARIABLES, &body));
    let expected = words(|at| 1 + u32::from(at / THREADS >= 20) + u32::from(at / THREADS == 63));
    assert_eq!(data.unwrap(), expected);
}

#[test]
fn a_race_with_a_read_in_place_is_reported() {
    // The reader is in the writer's block, in the block before, and in a distant one.
    for reader in [4032, 4031, 5] {
        let body = format!(
            "mov.u32 %r3, 0; setp.eq.u32 %p, %r2, {reader}; @%p ld.global.u32 %r3, [first];
            st.u32 [%a], %r3; setp.eq.u32 %p, %r2, 4095; @%p st.global.u32 [first], 1;"
        );
        let race = fault(outcome(Settings::default(), &slow_kernel(VARIABLES, &body)).0);
        assert_eq!((race.kind, race.block), (FaultKind::Race, [63, 0, 0]));
    }
}

#[test]
fn the_first_block_that_faults_is_reported() {
    let trap = fault(result("setp.ge.u32 %p, %r1, 37; @%p trap;"));
    assert_eq!((trap.kind, trap.block), (FaultKind::Trap, [37, 0, 0]));
}

#[test]
fn text_is_printed_in_order() {
    let declarations =
        ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
        .global .b8 format[4] = {37, 100, 32, 0};";
    let body = "st.u32 [%a], %r1; cvta.global.u64 %b, format; setp.eq.u32 %p, %r0, 0;
        @%p call (%r3), vprintf, (%b, %a);";
    let (_, printed) = outcome(Settings::default(), &slow_kernel(declarations, body));
    let expected: String = (0..BLOCKS).map(|block| block.to_string() + " ").collect();
    assert_eq!(printed, expected);
}

#[test]
fn the_clock_runs_on_from_block_to_block() {
    let times = result("mov.u32 %r3, %clock; st.u32 [%a], %r3;").unwrap();
    assert!(times.is_sorted() && times[0] < times[WORDS - 1]);
}

#[test]
fn a_register_keeps_nothing_from_an_earlier_block() {
    let body = ".reg .b32 %rare; setp.eq.u32 %p, %r1, 0; @%p mov.u32 %rare, 7; st.u32 [%a], %rare;";
    let expected = words(|at| if at < THREADS { 7 } else { POISON as u32 });
    assert_eq!(result(body).unwrap(), expected);
}

#[test]
fn only_the_bytes_that_blocks_wrote_are_defined() -> Result<()> {
    let stream = Device::emulated_with(Settings::default().host_threads(4))?.stream()?;
    let config = LaunchConfig::new(BLOCKS, THREADS);
    let write = slow_kernel("", "setp.ne.u32 %p, %r2, 3000; @%p st.u32 [%a], %r2;");
    let increment = slow_kernel(
        "",
        "ld.u32 %r3, [%a]; add.u32 %r3, %r3, 1; st.u32 [%a], %r3;",
    );
    let mut data = stream.uninit::<u32>(WORDS)?;
    for module in [write, increment] {
        // SAFETY: each thread uses one word, and there are that many.
        unsafe { kernel(&module, "test").launch(&stream, config, (&mut data, 0)) }?;
    }
    let undefined = fault(stream.synchronize());
    assert_eq!(undefined.kind, FaultKind::UndefinedValue);
    assert_eq!(
        (undefined.block[0], undefined.thread[0]),
        (3000 / THREADS, 3000 % THREADS)
    );
    Ok(())
}

#[test]
fn a_large_result_is_written_back_whole_and_its_gaps_are_kept() -> Result<()> {
    // It ends within a page, and takes several threads to write back.
    let words = 1_100_003;
    let body =
        "mov.u32 %r1, %ctaid.x; mad.lo.u32 %r2, %r1, 1000, %r0; mad.wide.u32 %a, %r2, 4, %data;
        rem.u32 %r3, %r2, 70001; setp.ne.u32 %p, %r3, 9; setp.lt.and.u32 %p, %r2, %n, %p;
        @%p st.u32 [%a], %r2;";
    let device = Device::emulated_with(Settings::default().host_threads(4))?;
    let (module, config) = (recent_snippet("", body), LaunchConfig::new(1101, 1000));
    let data = run(
        &device,
        &module,
        "test",
        config,
        &vec![7; words],
        words as i32,
    )?;
    let expected = (0..words as u32).map(|at| if at % 70001 == 9 { 7 } else { at });
    assert!(data.into_iter().eq(expected));
    Ok(())
}
