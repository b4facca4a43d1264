//! What comes back on a servo bus.

#[allow(dead_code)]
#[path = "../../bodylink/src/serial/servos.rs"]
mod servos;

use std::{
    error::Error,
    io::{self, Cursor, Read, Write},
    time::Duration,
};

use serialport::*;

use crate::{BusKind, Fault, JointSpec, Reading};

type BusResult<T> = std::result::Result<T, Box<dyn Error>>;

/// As the driver declares it.
#[allow(dead_code)]
trait Bus {
    fn ping(&mut self, joint: &JointSpec) -> BusResult<()>;
    fn read(&mut self, joint: &JointSpec) -> BusResult<Option<(Reading, Option<Fault>)>>;
    fn engage(&mut self, joint: &JointSpec, degrees: f64) -> BusResult<()>;
    fn write(&mut self, goals: &[(&JointSpec, f64)]) -> BusResult<()>;
    fn relax(&mut self, joint: &JointSpec) -> BusResult<()>;
    fn recover(&mut self, joint: &JointSpec) -> BusResult<()>;
}

pub fn serial(bytes: &[u8]) {
    let joint = serde_json::from_str(r#"{"min": 0, "max": 1, "channel": 1}"#).unwrap();
    for kind in [BusKind::Sts, BusKind::Scs, BusKind::Dynamixel] {
        let mut bus = servos::Servos::new(Box::new(Wire(Cursor::new(bytes.into()))), kind);
        if let Ok(Some((reading, _))) = bus.read(&joint) {
            assert!(reading.degrees.is_finite());
        }
        bus.recover(&joint).ok();
    }
}

/// A port that answers with the input, whatever it is asked.
struct Wire(Cursor<Vec<u8>>);

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

macro_rules! unused {
    ($($name:ident($this:ty $(, $argument:ty)?) -> $result:ty;)*) => {
        $(fn $name(self: $this $(, _: $argument)?) -> Result<$result> { unimplemented!() })*
    };
}

impl SerialPort for Wire {
    fn name(&self) -> Option<String> {
        None
    }

    fn timeout(&self) -> Duration {
        Duration::from_millis(100)
    }

    fn set_timeout(&mut self, _: Duration) -> Result<()> {
        Ok(())
    }

    fn bytes_to_read(&self) -> Result<u32> {
        Ok(0)
    }

    fn clear(&self, _: ClearBuffer) -> Result<()> {
        Ok(())
    }

    unused! {
        baud_rate(&Self) -> u32;
        data_bits(&Self) -> DataBits;
        flow_control(&Self) -> FlowControl;
        parity(&Self) -> Parity;
        stop_bits(&Self) -> StopBits;
        set_baud_rate(&mut Self, u32) -> ();
        set_data_bits(&mut Self, DataBits) -> ();
        set_flow_control(&mut Self, FlowControl) -> ();
        set_parity(&mut Self, Parity) -> ();
        set_stop_bits(&mut Self, StopBits) -> ();
        write_request_to_send(&mut Self, bool) -> ();
        write_data_terminal_ready(&mut Self, bool) -> ();
        read_clear_to_send(&mut Self) -> bool;
        read_data_set_ready(&mut Self) -> bool;
        read_ring_indicator(&mut Self) -> bool;
        read_carrier_detect(&mut Self) -> bool;
        bytes_to_write(&Self) -> u32;
        try_clone(&Self) -> Box<dyn SerialPort>;
        set_break(&Self) -> ();
        clear_break(&Self) -> ();
    }
}
