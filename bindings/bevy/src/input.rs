//! Carries the game's inputs to the server, in the same datagram as the client's acknowledgements.

use std::time::Duration;

use bevy::prelude::*;

use crate::connection::Purpose;
use crate::{Connection, ForerunClient, ServerConnection};

/// Acknowledgements wait for the next input, unless the game has sent none for this long.
const INPUT_WAIT: Duration = Duration::from_millis(100);

/// On the server: what a client gave to [`ForerunClient::send_input`].
///
/// Inputs can be lost or come out of order, and a client can put anything in them.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputReceived {
    /// The [`Viewer`](crate::Viewer) that sent it.
    pub viewer: Entity,
    /// The game's own bytes.
    pub bytes: Vec<u8>,
}

/// A client's inputs that have yet to be sent.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    pub queued: Vec<Vec<u8>>,
    last_sent: Option<forerun::Time>,
}

/// Sends this frame's inputs, and the acknowledgement unless it can wait for a later one.
pub(crate) fn send(
    mut client: ResMut<ForerunClient>,
    connection: Option<Single<&mut Connection, With<ServerConnection>>>,
) {
    let (now, queued) = (client.now, std::mem::take(&mut client.inputs.queued));
    let Some(mut connection) = connection else { return };
    queued.iter().for_each(|input| connection.send(Purpose::Input, input));
    if !queued.is_empty() {
        client.inputs.last_sent = Some(now);
    } else if client.inputs.last_sent.is_some_and(|last| now <= last + INPUT_WAIT) {
        return;
    }
    if let Some(ack) = client.receiver_mut().packet(now) {
        connection.send(Purpose::Ack, ack);
    }
}
