/// What wraps an Opus packet in a binary message, by the protocol's version.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    Bare,
    /// Version, type, a reserved word, a timestamp and the size: 16 bytes.
    Long,
    /// Type, a reserved byte and the size: 4 bytes.
    Short,
}

impl Framing {
    pub fn of_version(version: u64) -> Option<Self> {
        match version {
            1 => Some(Self::Bare),
            2 => Some(Self::Long),
            3 => Some(Self::Short),
            _ => None,
        }
    }

    pub fn wrap(self, packet: &[u8]) -> Vec<u8> {
        let size = (packet.len() as u16).to_be_bytes();
        match self {
            Self::Bare => packet.to_vec(),
            Self::Long => [&[0, 2][..], &[0; 12], &size, packet].concat(),
            Self::Short => [&[0; 2], &size, packet].concat(),
        }
    }

    /// `None` if the message is shorter than it says.
    pub fn unwrap(self, message: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Bare => Some(message),
            Self::Long => {
                let (&[.., a, b, c, d], packet) = message.split_first_chunk::<16>()?;
                packet.get(..u32::from_be_bytes([a, b, c, d]) as usize)
            }
            Self::Short => {
                let (&[.., a, b], packet) = message.split_first_chunk::<4>()?;
                packet.get(..u16::from_be_bytes([a, b]).into())
            }
        }
    }
}
