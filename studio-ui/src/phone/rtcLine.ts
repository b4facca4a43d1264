import { messageOf, send } from "../api/client";
import { rms } from "../audio/pcm";
import type { Line, LineEvents } from "./line";
import { getPeerId } from "./link";

/** Local candidates come at once. An interface that never answers must not hold up the call. */
const GATHER_MS = 2000;
/** A browser takes far longer than this to give up by itself on a network that blocks UDP. */
const CONNECT_MS = 10_000;

/** Sound over WebRTC, which rides out lost and late packets. */
export function rtcLine(bot: string, { onOpen, onLost }: LineEvents): Line {
  const peer = new RTCPeerConnection();
  const { sender, receiver } = peer.addTransceiver("audio", { direction: "sendrecv" });
  // An element plays it, because that is the sound that a browser's echo canceller knows of.
  const player = document.body.appendChild(new Audio());
  const voice = new MediaStream([receiver.track]);
  Object.assign(player, { autoplay: true, srcObject: voice });
  const context = new AudioContext();
  const analyser = new AnalyserNode(context, { fftSize: 1024 });
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(voice).connect(analyser);

  // The station takes a call once its audio arrives, so a missing microphone is sent as silence.
  const silence = context.createMediaStreamDestination();
  const zeros = new ConstantSourceNode(context, { offset: 0 });
  zeros.connect(silence);
  zeros.start();

  const giveUp = setTimeout(() => onLost("WebRTC found no route to the station"), CONNECT_MS);
  peer.onconnectionstatechange = () => {
    if (peer.connectionState === "connected") {
      clearTimeout(giveUp);
      onOpen();
    } else if (["disconnected", "failed"].includes(peer.connectionState)) {
      onLost("the sound's link dropped");
    }
  };
  negotiate(peer, bot).catch((error: unknown) => onLost(messageOf(error)));

  return {
    useMicrophone: (stream = silence.stream) =>
      sender.replaceTrack(stream.getAudioTracks()[0] ?? null),
    level() {
      analyser.getFloatTimeDomainData(samples);
      return rms(samples);
    },
    close() {
      clearTimeout(giveUp);
      peer.close();
      player.remove();
      void context.close();
    },
  };
}

/** The station takes no candidates after the offer, so the offer waits for them. */
async function negotiate(peer: RTCPeerConnection, bot: string): Promise<void> {
  const gathered = new Promise<void>((resolve) => {
    peer.onicecandidate = ({ candidate }) => candidate ?? resolve();
    setTimeout(resolve, GATHER_MS);
  });
  await peer.setLocalDescription();
  await gathered;
  if (peer.signalingState === "closed") return;
  const body = JSON.stringify({ type: "offer", sdp: peer.localDescription?.sdp });
  // A closed page gives WebRTC no notice, so the station ends the call with the page's peer socket.
  const path = `/api/webrtc/offer?bot=${bot}&create=false&peer=${getPeerId(bot)}`;
  const answer = await send(new Request(path, { method: "POST", body }));
  await peer.setRemoteDescription(await answer.json());
}
