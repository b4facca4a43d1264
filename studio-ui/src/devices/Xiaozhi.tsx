import { Copy } from "lucide-preact";
import type { VNode } from "preact";
import { api, body } from "../api/client";
import { CopyButton } from "../ui/CopyButton";
import { useAction, useLoad } from "../ui/hooks";
import { Await, Card, Chip, Problem, When } from "../ui/parts";

const POLL_MS = 1500;

/** Approves devices with the xiaozhi firmware for a bot, and lists those of every bot. */
export function Xiaozhi({ bot }: { bot: string }): VNode {
  const devices = useLoad(() => body(api.GET("/api/xiaozhi/devices")), [], POLL_MS);
  const action = useAction();
  const approve = async (code: string): Promise<void> => {
    await api.POST("/api/xiaozhi/devices", { params: { query: { bot } }, body: { code } });
    devices.reload();
  };
  const remove = async (id: string, deviceId: string): Promise<void> => {
    if (!confirm(`Remove ${deviceId}? It is disconnected, and has to be approved again.`)) return;
    await api.DELETE("/api/xiaozhi/devices/{id}", { params: { path: { id } } });
    devices.reload();
  };
  return (
    <Card title="xiaozhi devices">
      <Await loaded={devices} what="the devices">
        {({ otaUrl, pending, approved }) => (
          <>
            <Address url={otaUrl} />
            {pending.map(({ code, deviceId, board, address, seenAt }) => (
              <div key={code} class="device row wrap">
                <strong class="code number">{code}</strong>
                <div class="grow about">
                  <bdi>{board}</bdi> <code>{deviceId}</code>
                  <p class="hint">
                    Asked from {address} at <When at={seenAt} />. Approve it only if your device
                    shows this code.
                  </p>
                </div>
                <button
                  type="button"
                  class="primary"
                  disabled={action.busy}
                  onClick={() => action.run(() => approve(code))}
                >
                  Approve for {bot}
                </button>
              </div>
            ))}
            {approved.map(({ id, deviceId, board, bot, connected }) => (
              <div key={id} class="device row wrap">
                <bdi>{board}</bdi>
                <code>{deviceId}</code>
                <Chip tone="heard">device of {bot}</Chip>
                <Chip tone={connected ? "good" : "muted"}>
                  {connected ? "connected" : "asleep"}
                </Chip>
                <span class="grow" />
                <button type="button" onClick={() => action.run(() => remove(id, deviceId))}>
                  Remove
                </button>
              </div>
            ))}
          </>
        )}
      </Await>
      <Problem>{action.error}</Problem>
    </Card>
  );
}

function Address({ url }: { url?: string | null }): VNode {
  if (!url) {
    return (
      <p>
        No device can reach this station. Start it with <code>--lan</code> to get an OTA URL.
      </p>
    );
  }
  return (
    <>
      <p>
        Enter this as the <strong>Custom OTA URL</strong> on the device's Wi-Fi setup page. When it
        restarts, it appears here with a code.
      </p>
      <div class="row">
        <input class="grow" readOnly aria-label="OTA URL" value={url} />
        <CopyButton icon={Copy} label="Copy the OTA URL" text={() => url} />
      </div>
    </>
  );
}
