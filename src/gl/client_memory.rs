//! The caller's memory, for the commands that use an address given to an earlier one.

/// State keeps addresses as numbers. Only `api` can follow them, and lends this for the length of a call.
pub trait ClientMemory {
    /// The bytes of an array, or none where no array can be.
    fn bytes(&self, address: usize, length: usize) -> &[u8];

    fn write(&self, address: usize, bytes: &[u8]);
}
