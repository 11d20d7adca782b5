//! A client's numbered inputs, on their way to the server.

use std::collections::{BTreeMap, VecDeque};

use crate::game::Input;

/// A message has this many of the newest commands, so each is sent three times and nothing waits for a resend.
const REPEATED: usize = 6;
/// The server starts once this many wait, which covers a lost message. More than the longest would only add lag.
const FIRST_QUEUE: usize = 6;
const LONGEST_QUEUE: usize = 12;
/// The bit that the keys leave free.
const HAS_TOKENS: u8 = 128;

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub number: u32,
    pub input: Input,
    /// With a shot that hit on the client's screen: where it drew what the shot depends on.
    pub tokens: Vec<u8>,
}

/// A message of the last few `commands`, whose numbers follow each other.
pub(super) fn write(commands: &VecDeque<Command>) -> Vec<u8> {
    let mut message = Vec::new();
    for Command { number, input, tokens } in commands.range(commands.len().saturating_sub(REPEATED)..) {
        if message.is_empty() {
            message.extend(number.to_le_bytes());
        }
        message.push(if tokens.is_empty() { input.keys } else { input.keys | HAS_TOKENS });
        message.extend([input.yaw, input.pitch].map(i16::to_le_bytes).as_flattened());
        if !tokens.is_empty() {
            message.push(tokens.len() as u8);
            message.extend(tokens);
        }
    }
    message
}

/// One client's commands on the server.
///
/// The server applies one in each step, so no client can run faster than the rest. If none has come, the player waits.
/// The queue is then a step longer, and so it grows to cover the link's jitter.
#[derive(Default)]
pub struct CommandQueue {
    waiting: BTreeMap<u32, Command>,
    /// The number of the last that was taken. The first is 1.
    pub applied: u32,
}

impl CommandQueue {
    /// Queues what is new in a message. A client can send anything, so this gives up where it makes no sense.
    pub fn read(&mut self, message: &[u8]) -> Option<()> {
        let (first, mut rest) = message.split_first_chunk()?;
        for number in (u32::from_le_bytes(*first)..=u32::MAX).take(REPEATED) {
            let &[keys, a, b, c, d] = rest.split_off(..5)? else { return None };
            let length = if keys & HAS_TOKENS == 0 { 0 } else { *rest.split_off_first()? };
            let tokens = rest.split_off(..usize::from(length))?.to_vec();
            let [yaw, pitch] = [[a, b], [c, d]].map(i16::from_le_bytes);
            let input = Input { keys: keys & !HAS_TOKENS, yaw, pitch };
            if number > self.applied {
                self.waiting.insert(number, Command { number, input, tokens });
            }
            if self.waiting.len() > LONGEST_QUEUE {
                self.take();
            }
        }
        Some(())
    }

    pub fn take(&mut self) -> Option<Command> {
        if self.applied == 0 && self.waiting.len() < FIRST_QUEUE {
            return None;
        }
        let (_, command) = self.waiting.pop_first()?;
        self.applied = command.number;
        Some(command)
    }
}
