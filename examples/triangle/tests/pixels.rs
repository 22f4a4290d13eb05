use triangle::SIDE;

#[test]
fn the_triangle_shows_its_texture() {
    let (device, queue) = match triangle::open() {
        Ok(opened) => opened,
        Err(error) => return slang_test_support::skip(&error.to_string()),
    };
    let bytes = triangle::draw(&device, &queue).unwrap();
    assert_eq!(bytes.len() as u32, 4 * SIDE * SIDE);
    for (&found, at) in bytes.as_chunks::<4>().0.iter().zip(0..) {
        let (x, y) = (at % SIDE, at / SIDE);
        // The tip is in the middle of the top edge, and each side moves out by half a pixel a row.
        let is_inside = 2 * (2 * x + 1).abs_diff(SIDE) < 2 * y + 1;
        let expected = match (is_inside, x < SIDE / 2, y < SIDE / 2) {
            (false, ..) => [0, 0, 0, 255],
            (_, true, true) => [255, 0, 0, 255],
            (_, false, true) => [0, 255, 0, 255],
            (_, true, false) => [0, 0, 255, 255],
            (_, false, false) => [255; 4],
        };
        assert_eq!(found, expected, "at ({x}, {y})");
    }
}
