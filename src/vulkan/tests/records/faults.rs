//! What a fault on the server does to its clients.

use tuff_wire::{WaitCause, record};

use crate::client::*;

#[test]
fn a_panic_on_the_server_loses_the_device_and_wakes_its_waiters() {
    let mut client = Client::new();
    let buffer = client.link.handles.buffers.allocate();
    // No client writes such a binding, and the server does not look for one.
    client.write(record::BindVertexBuffer { binding: u32::MAX, start: at(buffer, 0) });
    client.stream.finish(WaitCause::Finish);
    assert!(client.link.is_lost());
}
