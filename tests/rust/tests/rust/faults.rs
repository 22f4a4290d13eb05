//! Kernels that fail, and a device that many threads share.

use slang_runtime::{Device, Error, ErrorKind};
use slang_rust_tests::risky;

use crate::devices;

const FOUR: [u32; 3] = [4, 1, 1];

fn with_check() -> Vec<Device> {
    devices().into_iter().chain(Device::open_named("check").ok().filter(|_| cfg!(debug_assertions))).collect()
}

#[test]
fn a_failed_assertion_surfaces_once_and_the_device_stays_usable() -> Result<(), Error> {
    for device in with_check() {
        let (mut values, mut sums) = (device.buffer(&[0, 0, 9, 0])?, device.zeroed_buffer(4)?);
        let unrelated = device.buffer(&[5u32])?;
        risky::bump_below(&device, FOUR, &mut values, 9)?;
        assert_eq!(unrelated.to_vec()?, [5]);
        let error = device.wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Assertion);
        assert!(error.message().starts_with("assertion failed: values[id.x] < limit\n"), "{error}");
        assert!(error.message().contains("thread (2, 0, 0)"), "{error}");
        assert!(error.location().unwrap().ends_with("risky.slang:7:12"), "{error}");
        device.wait()?;

        risky::bump_below(&device, FOUR, &mut values, 0)?;
        risky::add(&device, FOUR, &mut sums, &values)?;
        assert_eq!(pollster::block_on(sums.to_vec_async()).unwrap_err().kind(), ErrorKind::Assertion);

        // A GPU copies buffers of this size itself.
        let (mut large, mut copy) = (device.zeroed_buffer(1 << 16)?, device.zeroed_buffer(1 << 16)?);
        risky::bump_below(&device, FOUR, &mut large, 0)?;
        let copied = copy.copy_from(&large).and_then(|()| copy.get(0));
        assert_eq!(copied.unwrap_err().kind(), ErrorKind::Assertion);

        values.fill(0)?;
        (0..100).try_for_each(|_| risky::bump_below(&device, FOUR, &mut values, 100))?;
        assert_eq!(values.to_vec()?, [100; 4]);
    }
    Ok(())
}

#[test]
fn threads_share_a_device_and_each_gets_its_own_faults() -> Result<(), Error> {
    for device in with_check() {
        let terms = device.buffer(&[1, 2, 3, 4])?;
        let work = |number: u32| {
            for _ in 0..20 {
                let mut sums = device.buffer(&[number; 4])?;
                (0..10).try_for_each(|_| risky::add(&device, FOUR, &mut sums, &terms))?;
                assert_eq!(sums.to_vec()?, [10, 20, 30, 40].map(|sum| sum + number));
                risky::bump_below(&device, FOUR, &mut sums, 41 + number - number % 2)?;
                let kind = device.wait().err().map(|error| error.kind());
                assert_eq!(kind, (number % 2 == 1).then_some(ErrorKind::Assertion));
            }
            Ok::<_, Error>(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|number| scope.spawn(move || work(number))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }
    Ok(())
}

#[cfg(debug_assertions)]
#[test]
fn the_check_device_fails_the_launch() -> Result<(), Error> {
    let device = Device::open_named("check")?;
    let mut values = device.buffer(&[1, 2, 3, 4])?;
    risky::bump(&device, FOUR, &mut values)?;
    assert_eq!(values.to_vec()?, [2, 3, 4, 5]);
    let error = risky::bump(&device, [5, 1, 1], &mut values).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Check);
    assert!(error.message().starts_with("cannot read `values`: index 4 is out of range"), "{error}");
    Ok(())
}

#[test]
fn empty_buffers_work_and_impossible_ones_are_errors() -> Result<(), Error> {
    for device in devices() {
        let (mut empty, mut sums) = (device.buffer::<u32>(&[])?, device.buffer(&[7; 4])?);
        risky::bump(&device, FOUR, &mut empty)?;
        risky::add(&device, FOUR, &mut sums, &empty)?;
        empty.fill(1)?;
        empty.copy_from(&device.zeroed_buffer(0)?)?;
        assert_eq!((empty.to_vec()?, sums.to_vec()?), (vec![], vec![7; 4]));

        let too_many = device.zeroed_buffer::<u8>(usize::MAX).unwrap_err();
        let too_large = device.zeroed_buffer::<[u8; 1 << 20]>(1 << 30).unwrap_err();
        assert_eq!([too_many.kind(), too_large.kind()], [ErrorKind::Allocation; 2]);
    }
    Ok(())
}
