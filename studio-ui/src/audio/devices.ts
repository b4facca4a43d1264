const REFUSALS: Record<string, (device: string) => string> = {
  NotAllowedError: (device) => `the ${device} is blocked: allow it in this site's settings`,
  NotFoundError: (device) => `no ${device} was found`,
  NotReadableError: (device) => `another program is using the ${device}`,
};

async function open(device: string, wanted: MediaStreamConstraints): Promise<MediaStream> {
  if (!isSecureContext) {
    throw new Error(`browsers allow a ${device} only over HTTPS: start the station with --lan`);
  }
  return navigator.mediaDevices.getUserMedia(wanted).catch((error: Error) => {
    throw new Error(REFUSALS[error.name]?.(device) ?? `the ${device} failed: ${error.message}`);
  });
}

export function openMicrophone(): Promise<MediaStream> {
  return open("microphone", { audio: { channelCount: 1, echoCancellation: true } });
}

export function openCamera(): Promise<MediaStream> {
  return open("camera", { video: { facingMode: "user", width: 640 } });
}

export function release(stream: MediaStream): void {
  for (const track of stream.getTracks()) track.stop();
}
