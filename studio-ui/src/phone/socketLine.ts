import { getAudioPath, openSocket } from "../api/socket";
import { captureNode } from "../audio/capture";
import { toPcm } from "../audio/pcm";
import { Player } from "../audio/player";
import type { Line, LineEvents } from "./line";

/** The close code of a socket that a newer peer has displaced. */
const REPLACED = 4001;

/** Sound over a WebSocket, which gets through wherever the page itself did. */
export function socketLine(bot: string, { onOpen, onLost, onReplaced }: LineEvents): Line {
  const socket = openSocket(getAudioPath(bot, "device"));
  const player = new Player();
  socket.onopen = onOpen;
  socket.onmessage = player.receive;
  socket.onclose = ({ code }) =>
    code === REPLACED ? onReplaced() : onLost("the sound's link dropped");

  const context = new AudioContext();
  let capture: Promise<AudioNode> | undefined;
  let source: AudioNode | undefined;
  const sendFrame = (frame: Float32Array): void => {
    if (source && socket.readyState === WebSocket.OPEN) socket.send(toPcm(frame));
  };

  return {
    async useMicrophone(stream) {
      source?.disconnect();
      source = stream && context.createMediaStreamSource(stream);
      if (!source) return;
      capture ??= captureNode(context, sendFrame);
      const input = await capture;
      source?.connect(input);
    },
    level: player.level,
    close() {
      socket.close();
      void context.close();
      void player.context.close();
    },
  };
}
