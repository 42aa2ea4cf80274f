//! What a fault on the server does to its clients.

use tuff_pixel::Format;
use tuff_wire::*;

use crate::client::*;

#[test]
fn a_panic_on_the_server_loses_the_device_and_wakes_its_waiters() {
    let mut client = Client::new();
    let buffer = client.channel.handles.buffers.allocate();
    // No client writes such a binding, and the server does not look for one.
    client.write(record::BindVertexBuffer { binding: u32::MAX, start: at(buffer, 0) });
    client.stream.finish(WaitCause::Finish);
    assert!(client.channel.is_lost());
}

/// Checks that `work` has exactly one command dropped, which `counter` counts and GL is told of.
#[track_caller]
fn assert_skipped(client: &mut Client, counter: Counter, work: impl FnOnce(&mut Client)) {
    let skips = client.count(counter, |client| {
        work(client);
        client.stream.finish(WaitCause::Finish);
        assert_eq!(client.channel.take_failure(), Some(Failure::CannotExecute));
    });
    assert_eq!(skips, 1);
}

#[test]
fn records_that_cannot_be_applied_are_counted_by_reason() {
    let profile = Some(tuff_vulkan::load_device_profile("baseline").unwrap());
    let mut client = Client::with(Settings { profile, ..Settings::default() });
    let (image, destroyed) = (client.image(Format::Rgba8Unorm), client.image(Format::Rgba8Unorm));
    client.write(record::DestroyImage { image: destroyed.image });
    let mut target = Target { size: [SIDE, SIDE, 1], samples: 1, ..Target::default() };
    target.colors[0] = Some(image);
    client.write(record::SetTarget { target });
    assert_skipped(&mut client, Counter::SkipsInvalid, |client| client.draw_column(0));
    let view = view_of(destroyed);
    assert_skipped(&mut client, Counter::SkipsInvalid, |client| client.write(record::GenerateMipmaps { view }));

    let vertex = "void main() { gl_Position = vec4(0.0); }";
    client
        .graphics(vertex, "uniform sampler2D image; out vec4 color; void main() { color = texture(image, vec2(0)); }");
    assert_skipped(&mut client, Counter::SkipsInvalid, |client| client.draw_column(0));

    client.graphics(vertex, "out vec4 color; void main() { color = vec4(1.0); }");
    let draws = IndirectDraws::packed(at(client.buffer(&[3u32, 1]), 0), 1, false);
    assert_skipped(&mut client, Counter::SkipsOutOfRange, |it| it.write(record::DrawIndirect { draws, limit: None }));

    // The profile allows a stage four storage buffers.
    let (kind, stages) = (BindingKind::StorageBuffer, Stages::VERTEX);
    let bindings = vec![Binding { set: 2, binding: 0, kind, first_slot: 0, count: 5, stages, written: false }];
    let program = client.channel.handles.programs.allocate();
    assert_skipped(&mut client, Counter::SkipsUnsupported, |client| {
        let code = client.stream.enclose(std::sync::Arc::new(ProgramCode { bindings, ..ProgramCode::default() }));
        client.write(record::CreateProgram { program, code });
    });
    client.write(record::UseProgram { program });
    assert_skipped(&mut client, Counter::SkipsUnsupported, |client| client.draw_column(0));
}
