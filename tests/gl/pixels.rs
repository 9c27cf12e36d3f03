//! Pixel rectangles, bitmaps, the transfer operations and the accumulation buffer.

use opengl32::Headless;
use opengl32::ffi::*;
use opengl32::platform::formats;

pub fn context(width: u32, height: u32) -> Headless {
    Headless::new(width, height).unwrap()
}

pub fn colors(x: i32, y: i32, width: i32, height: i32) -> Vec<[u8; 4]> {
    let mut colors = vec![[0; 4]; (width * height) as usize];
    unsafe { glReadPixels(x, y, width, height, GL_RGBA, GL_UNSIGNED_BYTE, colors.as_mut_ptr().cast()) };
    assert_error(GL_NO_ERROR);
    colors
}

pub fn pixel(x: i32, y: i32) -> [u8; 4] {
    colors(x, y, 1, 1)[0]
}

#[track_caller]
pub fn assert_error(expected: u32) {
    assert_eq!(unsafe { glGetError() }, expected);
}

fn numbered(count: usize) -> Vec<[u8; 4]> {
    (0..count).map(|at| [at as u8, (at >> 8) as u8, (at * 7) as u8, 255 - at as u8]).collect()
}

#[test]
fn drawn_pixels_read_back_across_tiles() {
    let _context = context(150, 80);
    let image = numbered(131 * 70);
    unsafe {
        glWindowPos2i(5, 3);
        glDrawPixels(131, 70, GL_RGBA, GL_UNSIGNED_BYTE, image.as_ptr().cast());
    }
    assert!(colors(5, 3, 131, 70) == image);
    assert_eq!(pixel(4, 3), [0; 4]);
}

#[test]
fn storage_modes_select_a_part_of_the_image() {
    let _context = context(4, 4);
    let bytes: Vec<u8> = (0..64).collect();
    let mut packed = [0xee_u8; 16];
    unsafe {
        for (pname, value) in
            [(GL_UNPACK_ROW_LENGTH, 5), (GL_UNPACK_SKIP_PIXELS, 1), (GL_UNPACK_SKIP_ROWS, 2)]
        {
            glPixelStorei(pname, value);
        }
        glDrawPixels(2, 2, GL_BGR, GL_UNSIGNED_BYTE, bytes.as_ptr().cast());
        glReadPixels(0, 0, 2, 2, GL_RGB, GL_UNSIGNED_BYTE, packed.as_mut_ptr().cast());
    }
    assert_eq!(packed, [37, 36, 35, 40, 39, 38, 0xee, 0xee, 53, 52, 51, 56, 55, 54, 0xee, 0xee]);
}

#[test]
fn reading_leaves_what_lies_outside_the_window() {
    let _context = context(2, 2);
    let mut reds = [9_u8; 8];
    unsafe {
        glClearColor(1.0, 0.0, 0.0, 1.0);
        glClear(GL_COLOR_BUFFER_BIT);
        glReadPixels(-1, 1, 4, 2, GL_RED, GL_UNSIGNED_BYTE, reds.as_mut_ptr().cast());
        glReadPixels(i32::MAX, i32::MIN, 4, 2, GL_RED, GL_UNSIGNED_BYTE, reds.as_mut_ptr().cast());
    }
    assert_eq!(reds, [9, 255, 255, 9, 9, 9, 9, 9]);
}

#[test]
fn scale_and_bias_come_before_the_maps() {
    let _context = context(1, 1);
    unsafe {
        glPixelTransferf(GL_RED_SCALE, 0.5);
        glPixelTransferf(GL_RED_BIAS, 0.25);
        glPixelMapfv(GL_PIXEL_MAP_R_TO_R, 5, [0.0, 0.0, 0.0, 0.2, 1.0].as_ptr());
        glPixelMapusv(GL_PIXEL_MAP_A_TO_A, 1, &0xffff);
        glPixelTransferi(GL_MAP_COLOR, 1);
        glDrawPixels(1, 1, GL_RGBA, GL_FLOAT, [1.0_f32; 4].as_ptr().cast());
        glPixelTransferi(GL_MAP_COLOR, 0);
        glPixelTransferf(GL_RED_SCALE, 1.0);
        glPixelTransferf(GL_RED_BIAS, 0.0);
    }
    assert_eq!(pixel(0, 0), [51, 0, 0, 255]);
}

#[test]
fn stencil_indices_are_shifted_offset_and_masked() {
    let _context = context(3, 1);
    let mut read = [0_u16; 3];
    unsafe {
        glPixelTransferi(GL_INDEX_SHIFT, 1);
        glPixelTransferi(GL_INDEX_OFFSET, 1);
        glStencilMask(0x7f);
        glDrawPixels(3, 1, GL_STENCIL_INDEX, GL_FLOAT, [1.5_f32, 100.0, 300.0].as_ptr().cast());
        glPixelTransferi(GL_INDEX_SHIFT, 4);
        glReadPixels(0, 0, 3, 1, GL_STENCIL_INDEX, GL_UNSIGNED_SHORT, read.as_mut_ptr().cast());
    }
    assert_eq!(read, [4, 201 & 0x7f, 601 & 0x7f].map(|stored| stored * 16 + 1));
}

#[test]
fn packed_depth_and_stencil_skip_the_tests() {
    let _context = context(2, 1);
    let (drawn, mut read) = ([0x1234_5678_u32, 0xffff_fe01], [0_u32; 2]);
    unsafe {
        glEnable(GL_DEPTH_TEST);
        glDepthFunc(GL_NEVER);
        glDrawPixels(2, 1, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, drawn.as_ptr().cast());
        glReadPixels(0, 0, 2, 1, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, read.as_mut_ptr().cast());
    }
    assert_eq!(read, drawn);
    assert_eq!(pixel(0, 0), [0; 4]);
}

#[test]
fn a_negative_zoom_mirrors() {
    let _context = context(4, 2);
    let image = numbered(4);
    unsafe {
        glWindowPos2i(0, 2);
        glPixelZoom(2.0, -1.0);
        glDrawPixels(2, 2, GL_RGBA, GL_UNSIGNED_BYTE, image.as_ptr().cast());
    }
    assert_eq!(colors(0, 0, 4, 2), [2, 2, 3, 3, 0, 0, 1, 1].map(|at| image[at]));
}

#[test]
fn a_copy_may_overlap_its_source() {
    let _context = context(100, 100);
    let image = numbered(99 * 99);
    unsafe {
        glDrawPixels(99, 99, GL_RGBA, GL_UNSIGNED_BYTE, image.as_ptr().cast());
        glWindowPos2i(1, 1);
        glCopyPixels(0, 0, 99, 99, GL_COLOR);
    }
    assert!(colors(1, 1, 99, 99) == image);
}

#[test]
fn a_list_keeps_a_bitmap_as_it_was_unpacked() {
    let _context = context(8, 1);
    let mut bits = [0b1110_1000_u8];
    unsafe {
        glPixelStorei(GL_UNPACK_LSB_FIRST, 1);
        glPixelStorei(GL_UNPACK_SKIP_PIXELS, 3);
        glNewList(1, GL_COMPILE);
        glBitmap(3, 1, 0.0, 0.0, 4.0, 0.0, bits.as_ptr());
        glEndList();
        bits.fill(0);
        glPixelStorei(GL_UNPACK_LSB_FIRST, 0);
        glCallList(1);
        glCallList(1);
    }
    let reds: Vec<u8> = colors(0, 0, 8, 1).iter().map(|color| color[0]).collect();
    assert_eq!(reds, [255, 0, 255, 0, 255, 0, 255, 0]);
}

#[test]
fn the_polygon_stipple_reads_back_under_the_pack_modes() {
    let _context = context(1, 1);
    let pattern: [u8; 128] = std::array::from_fn(|at| (at * 37) as u8);
    let mut read = [0; 128];
    unsafe {
        glPolygonStipple(pattern.as_ptr());
        glPixelStorei(GL_PACK_LSB_FIRST, 1);
        glGetPolygonStipple(read.as_mut_ptr());
    }
    assert_eq!(read, pattern.map(u8::reverse_bits));
}

#[test]
fn accumulation_averages_frames_inside_the_scissor() {
    let _context = context(2, 1);
    unsafe {
        glClearAccum(0.0, 0.0, 0.2, 0.0);
        glClear(GL_ACCUM_BUFFER_BIT);
        for color in [[1.0, 0.0], [1.0, 0.8]] {
            glClearColor(color[0], color[1], 0.0, 1.0);
            glClear(GL_COLOR_BUFFER_BIT);
            glAccum(GL_ACCUM, 0.25);
        }
        glEnable(GL_SCISSOR_TEST);
        glScissor(1, 0, 1, 1);
        glAccum(GL_MULT, 0.5);
        glAccum(GL_RETURN, 4.0);
    }
    assert_eq!(colors(0, 0, 2, 1), [[255, 204, 0, 255], [255, 102, 102, 255]]);
}

#[test]
fn formats_and_types_must_agree() {
    let _context = context(1, 1);
    let mut bytes = [0_u8; 16];
    for (width, format, data_type, error) in [
        (-1, GL_RGBA, GL_UNSIGNED_BYTE, GL_INVALID_VALUE),
        (1, GL_RGBA, GL_BITMAP, GL_INVALID_ENUM),
        (1, GL_INTENSITY, GL_FLOAT, GL_INVALID_ENUM),
        (1, GL_RGBA, GL_UNSIGNED_SHORT_5_6_5, GL_INVALID_OPERATION),
        (1, GL_DEPTH_STENCIL, GL_FLOAT, GL_INVALID_ENUM),
        (1, GL_COLOR_INDEX, GL_UNSIGNED_BYTE, GL_INVALID_OPERATION),
    ] {
        unsafe { glReadPixels(0, 0, width, 1, format, data_type, bytes.as_mut_ptr().cast()) };
        assert_error(error);
    }
}

#[test]
fn a_pixel_buffer_takes_the_place_of_client_memory() {
    let _context = context(2, 1);
    let offset = |bytes| std::ptr::without_provenance_mut(bytes);
    unsafe {
        glDrawPixels(1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [1_u8, 2, 3, 4].as_ptr().cast());
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 1);
        glBufferData(GL_PIXEL_PACK_BUFFER, 8, std::ptr::null(), GL_STREAM_COPY);
        glReadPixels(0, 0, 2, 1, GL_RGBA, GL_UNSIGNED_BYTE, offset(4));
        assert_error(GL_INVALID_OPERATION);
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, offset(4));
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1);
        glDrawPixels(2, 1, GL_RGBA, GL_UNSIGNED_BYTE, offset(0));
    }
    assert_eq!(colors(0, 0, 2, 1), [[0; 4], [1, 2, 3, 4]]);
}

#[test]
fn indices_are_drawn_copied_and_read_through_the_maps() {
    let format = *formats::all().iter().find(|format| format.index_bits == 8).unwrap();
    let _context = Headless::with_format(2, 1, format, None).unwrap();
    let mut indices = [0_u32; 2];
    unsafe {
        glDrawPixels(1, 1, GL_COLOR_INDEX, GL_SHORT, [0x1c8_i16].as_ptr().cast());
        glPixelTransferi(GL_INDEX_OFFSET, 1);
        glWindowPos2i(1, 0);
        glCopyPixels(0, 0, 1, 1, GL_COLOR);
        glPixelTransferi(GL_INDEX_OFFSET, 0);
        glReadPixels(0, 0, 2, 1, GL_COLOR_INDEX, GL_UNSIGNED_INT, indices.as_mut_ptr().cast());
        glDrawPixels(1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [0_u8; 4].as_ptr().cast());
        assert_error(GL_INVALID_OPERATION);
        glPixelMapfv(GL_PIXEL_MAP_I_TO_G, 2, [0.2, 1.0].as_ptr());
    }
    assert_eq!(indices, [200, 201]);
    assert_eq!(colors(0, 0, 2, 1), [[0, 51, 0, 0], [0, 255, 0, 0]]);
}

#[test]
fn every_type_carries_a_colour_to_within_its_precision() {
    let _context = context(1, 1);
    let color = [255_u8, 85, 170, 85];
    for (data_type, format, tolerance) in [
        (GL_BYTE, GL_ABGR_EXT, 1),
        (GL_SHORT, GL_BGRA, 0),
        (GL_UNSIGNED_INT, GL_RGBA, 0),
        (GL_UNSIGNED_BYTE_2_3_3_REV, GL_RGB, 12),
        (GL_UNSIGNED_SHORT_5_6_5_REV, GL_RGB, 3),
        (GL_UNSIGNED_SHORT_4_4_4_4_REV, GL_BGRA, 0),
        (GL_UNSIGNED_INT_10_10_10_2, GL_RGBA, 0),
    ] {
        let mut bytes = [0_u8; 17];
        unsafe {
            glDrawPixels(1, 1, GL_RGBA, GL_UNSIGNED_BYTE, color.as_ptr().cast());
            glReadPixels(0, 0, 1, 1, format, data_type, bytes[1..].as_mut_ptr().cast());
            glClear(GL_COLOR_BUFFER_BIT);
            glDrawPixels(1, 1, format, data_type, bytes[1..].as_ptr().cast());
        }
        let (back, components) = (pixel(0, 0), if format == GL_RGB { 3 } else { 4 });
        assert!((0..components).all(|c| back[c].abs_diff(color[c]) <= tolerance), "{data_type:#x}: {back:?}");
    }
}
