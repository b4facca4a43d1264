//! A WebRTC call: one Opus track each way, with no STUN server.

mod media;

use std::{sync::Arc, time::Duration};

use rtc::{
    ice::mdns::MulticastDnsMode,
    media_stream::MediaStreamTrack,
    peer_connection::{
        configuration::{
            interceptor_registry::register_default_interceptors,
            media_engine::{MIME_TYPE_OPUS, MediaEngine},
            setting_engine::SettingEngineBuilder,
        },
        sdp::RTCSessionDescription,
    },
    rtp_transceiver::rtp_sender::{
        RTCRtpCodec, RTCRtpCodecParameters, RTCRtpCodingParameters, RTCRtpEncodingParameters,
        RtpCodecKind,
    },
};
use runtime::{Bot, Role};
use tokio::{sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;
use webrtc::{
    error::Error,
    media_stream::{track_local::static_rtp::TrackLocalStaticRTP, track_remote::TrackRemote},
    peer_connection::{
        PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler, RTCIceGatheringState,
        RTCPeerConnectionState, Registry,
    },
};

const SSRC: u32 = 1;
const GATHERING: Duration = Duration::from_secs(5);
/// A caller who sends no audio in this long never got through.
const RINGING: Duration = Duration::from_secs(30);
/// Only a caller's consent checks show that it is there, and those may be 6 s apart (RFC 7675).
const SILENT: Duration = Duration::from_secs(15);

struct Events {
    gathered: CancellationToken,
    ended: CancellationToken,
    microphone: mpsc::Sender<Arc<dyn TrackRemote>>,
}

#[async_trait::async_trait]
impl PeerConnectionEventHandler for Events {
    async fn on_ice_gathering_state_change(&self, state: RTCIceGatheringState) {
        if state == RTCIceGatheringState::Complete {
            self.gathered.cancel();
        }
    }

    async fn on_connection_state_change(&self, state: RTCPeerConnectionState) {
        use RTCPeerConnectionState::{Closed, Disconnected, Failed};
        if matches!(state, Disconnected | Failed | Closed) {
            self.ended.cancel();
        }
    }

    async fn on_track(&self, track: Arc<dyn TrackRemote>) {
        self.microphone.try_send(track).ok();
    }
}

/// Returns the answer's SDP. The call takes over as the bot's device when its audio arrives, and
/// lasts until either side hangs up or `cut` or `peer_left` is cancelled.
pub(crate) async fn answer(
    bot: Bot,
    offer: String,
    lan: bool,
    cut: &CancellationToken,
    peer_left: CancellationToken,
) -> Result<String, Error> {
    let payload_type = opus_payload_type(&offer).ok_or(Error::ErrCodecNotFound)?;
    let (microphone, mut microphones) = mpsc::channel(1);
    let (gathered, ended) = (CancellationToken::new(), cut.child_token());
    let events = Events { gathered: gathered.clone(), ended: ended.clone(), microphone };
    let connection = listen(events, payload_type, lan).await?;
    let speaker = Arc::new(TrackLocalStaticRTP::new(voice_track()));
    let negotiate = async {
        connection.add_track(speaker.clone()).await?;
        connection.set_remote_description(RTCSessionDescription::offer(offer)?).await?;
        connection.set_local_description(connection.create_answer(None).await?).await?;
        timeout(GATHERING, gathered.cancelled()).await.map_err(|_| Error::ErrTimeout)?;
        Ok(connection.local_description().await.ok_or(Error::ErrTimeout)?.sdp)
    };
    let answer: Result<String, Error> = negotiate.await;
    if answer.is_err() {
        ended.cancel();
    }
    tokio::spawn(async move {
        let talk = async {
            let microphone = timeout(RINGING, microphones.recv()).await.ok()??;
            let peer = bot.connect("webrtc", Role::Device).await.ok()?;
            if media::relay(peer, &*microphone, &speaker, payload_type).await
                == media::End::Replaced
            {
                bot.dismiss_call().await;
            }
            Some(())
        };
        ended.run_until_cancelled(peer_left.run_until_cancelled(talk)).await;
        connection.close().await.ok();
    });
    answer
}

async fn listen(events: Events, payload_type: u8, lan: bool) -> Result<impl PeerConnection, Error> {
    let mut media = MediaEngine::default();
    media.register_codec(
        RTCRtpCodecParameters { rtp_codec: opus(), payload_type },
        RtpCodecKind::Audio,
    )?;
    let interceptors = register_default_interceptors(Registry::new(), &mut media)?;
    // The caller finds the station, so the station has nothing to look up or send checks to.
    let settings = SettingEngineBuilder::new()
        .with_lite(true)
        .with_ice_timeouts(Some(SILENT), None, None)
        .with_multicast_dns_mode(MulticastDnsMode::Disabled)
        .with_include_loopback_candidate(true);
    PeerConnectionBuilder::new()
        .with_media_engine(media)
        .with_interceptor_registry(interceptors)
        .with_setting_engine(settings.build())
        .with_handler(Arc::new(events))
        .with_udp_addrs(["127.0.0.1:0"].into_iter().chain(lan.then_some("0.0.0.0:0")).collect())
        .build()
        .await
}

fn opus() -> RTCRtpCodec {
    let (mime_type, clock_rate) = (MIME_TYPE_OPUS.into(), perception::audio::OPUS_TICKS_A_SECOND);
    RTCRtpCodec { mime_type, clock_rate, channels: 2, ..Default::default() }
}

fn voice_track() -> MediaStreamTrack {
    let rtp_coding_parameters = RTCRtpCodingParameters { ssrc: Some(SSRC), ..Default::default() };
    let encoding =
        RTCRtpEncodingParameters { rtp_coding_parameters, codec: opus(), ..Default::default() };
    MediaStreamTrack::new(
        "station".into(),
        "voice".into(),
        "voice".into(),
        RtpCodecKind::Audio,
        vec![encoding],
    )
}

/// Each caller numbers its codecs in its own way.
pub(crate) fn opus_payload_type(sdp: &str) -> Option<u8> {
    let maps = sdp.lines().filter_map(|line| line.strip_prefix("a=rtpmap:")?.split_once(' '));
    maps.filter(|(_, codec)| codec.to_lowercase().starts_with("opus/"))
        .find_map(|(number, _)| number.parse().ok())
}
