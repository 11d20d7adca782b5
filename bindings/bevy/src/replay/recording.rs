//! Records what the server sends or what a client draws, to a file or for a kill-cam.

use bevy::prelude::*;
use forerun_replay::{RecentPlay, ReplayError, ReplayWriter};

use crate::clock::Clock;
use crate::{ForerunClient, ForerunServer};

/// While this resource exists, play is written to a replay. Removing it, or dropping the app, ends the file.
#[derive(Resource)]
pub struct ReplayRecording {
    writer: ReplayWriter,
    is_server: bool,
    error: Option<ReplayError>,
}

impl ReplayRecording {
    /// Records every entity with [`ReplicateTransform`](crate::ReplicateTransform). It needs no connection.
    pub fn of_server(writer: ReplayWriter) -> Self {
        Self { writer, is_server: true, error: None }
    }

    /// Records the replicas as they are drawn. A controlled one is as the server confirmed it, and an owned one is left
    /// out.
    pub fn of_client(writer: ReplayWriter) -> Self {
        Self { writer, is_server: false, error: None }
    }

    /// Ends the file.
    ///
    /// # Errors
    /// The first reason why something was left out, which was also logged, or why the end could not be written.
    pub fn finish(self) -> Result<(), ReplayError> {
        let ending = self.writer.finish().map(drop);
        self.error.map_or(ending, Err)
    }
}

/// While this resource exists, it keeps the last few seconds of play.
#[derive(Resource, Debug)]
pub struct KillCam {
    recent: RecentPlay,
    is_server: bool,
    error: Option<ReplayError>,
}

impl KillCam {
    /// Keeps what [`ReplayRecording::of_server`] would record.
    pub fn of_server(recent: RecentPlay) -> Self {
        Self { recent, is_server: true, error: None }
    }

    /// Keeps what [`ReplayRecording::of_client`] would record.
    pub fn of_client(recent: RecentPlay) -> Self {
        Self { recent, is_server: false, error: None }
    }

    /// A replay that ends now, to send or to give to a [`Playback`](crate::Playback).
    pub fn to_bytes(&self) -> Vec<u8> {
        self.recent.to_bytes()
    }
}

pub(super) fn record(
    (recording, kill_cam): (Option<ResMut<ReplayRecording>>, Option<ResMut<KillCam>>),
    (server, client): (Res<ForerunServer>, Res<ForerunClient>),
    clock: Res<Clock>,
) {
    if let Some(ReplayRecording { writer, is_server, error }) = recording.map(ResMut::into_inner) {
        match is_server {
            true if clock.is_tick => check(error, writer.record_sender(clock.now, server.sender())),
            true => {}
            false => check(error, writer.record_receiver(clock.now, client.receiver())),
        }
    }
    if let Some(KillCam { recent, is_server, error }) = kill_cam.map(ResMut::into_inner) {
        match is_server {
            true if clock.is_tick => check(error, recent.record_sender(clock.now, server.sender())),
            true => {}
            false => check(error, recent.record_receiver(clock.now, client.receiver())),
        }
    }
}

fn check(first: &mut Option<ReplayError>, outcome: Result<(), ReplayError>) {
    if let (None, Err(error)) = (&first, outcome) {
        log::error!("not all of the play is being recorded: {error}");
        *first = Some(error);
    }
}
