use std::{collections::VecDeque, time::Duration};

use perception::audio::{OPUS_TICKS_A_SECOND, OpusReader, OpusWriter};
use rtc::rtp::{Header, Packet};
use runtime::{AudioPeer, ToSpeaker};
use vocabulary::samples_in;
use webrtc::media_stream::{
    track_local::{TrackLocal, static_rtp::TrackLocalStaticRTP},
    track_remote::{TrackRemote, TrackRemoteEvent},
};

/// Half the usual length. A jitter buffer holds a few frames, so it then delays the voice less.
const FRAME_MS: u32 = 10;
const TICKS_A_FRAME: u32 = OPUS_TICKS_A_SECOND / 1000 * FRAME_MS;

#[derive(PartialEq)]
pub(super) enum End {
    Replaced,
    Gone,
}

/// Sends frames at a steady pace, silent or not, which keeps the caller's jitter buffer short and
/// its echo canceller in step.
pub(super) async fn relay(
    mut peer: AudioPeer,
    microphone: &dyn TrackRemote,
    speaker: &TrackLocalStaticRTP,
    payload_type: u8,
) -> End {
    let (mut reader, mut writer) = (OpusReader::default(), OpusWriter::default());
    let mut header = Header { version: 2, payload_type, ssrc: super::SSRC, ..Header::default() };
    let mut pace = tokio::time::interval(Duration::from_millis(FRAME_MS.into()));
    let mut queued = VecDeque::new();
    loop {
        tokio::select! {
            event = microphone.poll() => match event {
                Some(TrackRemoteEvent::OnRtpPacket(Packet { header, payload })) => {
                    peer.hear(reader.read(header.timestamp, &payload)).await;
                }
                None | Some(TrackRemoteEvent::OnEnded) => return End::Gone,
                Some(_) => {}
            },
            order = peer.next() => match order {
                Some(ToSpeaker::Audio(samples)) => queued.extend(samples),
                Some(ToSpeaker::Clear) => queued.clear(),
                Some(ToSpeaker::Replaced) => return End::Replaced,
                None => return End::Gone,
            },
            _ = pace.tick() => {
                let frame = [(); samples_in(FRAME_MS)].map(|()| queued.pop_front().unwrap_or(0.0));
                let payload = writer.write(&frame);
                header.sequence_number = header.sequence_number.wrapping_add(1);
                header.timestamp = header.timestamp.wrapping_add(TICKS_A_FRAME);
                // One that cannot be sent is a lost packet. The connection reports a lost caller.
                speaker.write_rtp(Packet { header: header.clone(), payload: payload.into() }).await.ok();
            }
        }
    }
}
