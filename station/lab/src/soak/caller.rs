//! The calling side of WebRTC, as the face page has it.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use perception::audio::{OPUS_FRAME_MS, OPUS_TICKS_A_SECOND, OpusWriter};
use rtc::{
    ice::mdns::MulticastDnsMode,
    media_stream::MediaStreamTrack,
    peer_connection::{
        configuration::{
            media_engine::{MIME_TYPE_OPUS, MediaEngine},
            setting_engine::SettingEngineBuilder,
        },
        sdp::RTCSessionDescription,
    },
    rtp::{Header, Packet},
    rtp_transceiver::rtp_sender::{
        RTCRtpCodec, RTCRtpCodecParameters, RTCRtpCodingParameters, RTCRtpEncodingParameters,
        RtpCodecKind,
    },
};
use serde_json::{Value, json};
use tokio::{sync::Notify, time::timeout};
use vocabulary::samples_in;
use webrtc::{
    media_stream::{
        track_local::{TrackLocal, static_rtp::TrackLocalStaticRTP},
        track_remote::TrackRemote,
    },
    peer_connection::{
        PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler, RTCIceGatheringState,
    },
};

use crate::Client;

const SSRC: u32 = 2;
const PAYLOAD_TYPE: u8 = 111;
const FRAME: Duration = Duration::from_millis(OPUS_FRAME_MS as u64);

#[derive(Default)]
struct Progress {
    gathered: Notify,
    answered: Notify,
}

#[async_trait::async_trait]
impl PeerConnectionEventHandler for Progress {
    async fn on_ice_gathering_state_change(&self, state: RTCIceGatheringState) {
        if state == RTCIceGatheringState::Complete {
            self.gathered.notify_one();
        }
    }

    async fn on_track(&self, _: Arc<dyn TrackRemote>) {
        self.answered.notify_one();
    }
}

/// Hangs up once audio has gone both ways.
pub(super) async fn call(station: &Client) -> Result<()> {
    let (mime_type, clock_rate) = (MIME_TYPE_OPUS.into(), OPUS_TICKS_A_SECOND);
    let codec = RTCRtpCodec { mime_type, clock_rate, channels: 2, ..Default::default() };
    let (mut media, progress) = (MediaEngine::default(), Arc::<Progress>::default());
    let offered = RTCRtpCodecParameters { rtp_codec: codec.clone(), payload_type: PAYLOAD_TYPE };
    media.register_codec(offered, RtpCodecKind::Audio)?;
    let settings = SettingEngineBuilder::new()
        .with_multicast_dns_mode(MulticastDnsMode::Disabled)
        .with_include_loopback_candidate(true);
    let connection = PeerConnectionBuilder::new()
        .with_media_engine(media)
        .with_setting_engine(settings.build())
        .with_handler(progress.clone())
        .with_udp_addrs(vec!["127.0.0.1:0"])
        .build()
        .await?;
    let microphone = Arc::new(microphone(codec));
    connection.add_track(microphone.clone()).await?;
    connection.set_local_description(connection.create_offer(None).await?).await?;
    progress.gathered.notified().await;
    let sdp = connection.local_description().await.context("no offer was made")?.sdp;
    let answer: Value =
        station.post("/api/webrtc/offer", &json!({"type": "offer", "sdp": sdp})).await?;
    let sdp = answer["sdp"].as_str().context("the answer has no sdp")?;
    connection.set_remote_description(RTCSessionDescription::answer(sdp.into())?).await?;

    let silence = OpusWriter::default().write(&[0.0; samples_in(OPUS_FRAME_MS)]);
    let mut header =
        Header { version: 2, payload_type: PAYLOAD_TYPE, ssrc: SSRC, ..Header::default() };
    while timeout(FRAME, progress.answered.notified()).await.is_err() {
        header.sequence_number += 1;
        header.timestamp += OPUS_TICKS_A_SECOND / 1000 * OPUS_FRAME_MS;
        let packet = Packet { header: header.clone(), payload: silence.clone().into() };
        // It fails until the call is connected.
        microphone.write_rtp(packet).await.ok();
    }
    Ok(connection.close().await?)
}

fn microphone(codec: RTCRtpCodec) -> TrackLocalStaticRTP {
    let rtp_coding_parameters = RTCRtpCodingParameters { ssrc: Some(SSRC), ..Default::default() };
    let encodings =
        vec![RTCRtpEncodingParameters { rtp_coding_parameters, codec, ..Default::default() }];
    let [stream, id, label] = ["soak", "microphone", "microphone"].map(String::from);
    TrackLocalStaticRTP::new(MediaStreamTrack::new(
        stream,
        id,
        label,
        RtpCodecKind::Audio,
        encodings,
    ))
}
