//! Hashing with no randomness.

use std::collections::HashMap;

use rustc_hash::FxBuildHasher;

/// A map that needs no source of randomness. Nothing depends on its order.
pub(crate) type Map<K, V> = HashMap<K, V, FxBuildHasher>;

/// The 64-bit FNV-1a hash, continued from `hash`. It is not cryptographic.
///
/// It is written here because `Kind::named` is a `const fn`, and the `fnv` crate's hasher is not.
pub(crate) const fn fnv(mut hash: u64, bytes: &[u8]) -> u64 {
    let mut index = 0;
    while index < bytes.len() {
        hash = (hash ^ bytes[index] as u64).wrapping_mul(0x0100_0000_01b3);
        index += 1;
    }
    hash
}

/// Where [`fnv`] starts.
pub(crate) const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

/// Both halves of a hash, mixed into 32 bits.
pub(crate) const fn fold(hash: u64) -> u32 {
    (hash ^ (hash >> 32)) as u32
}
