import "./devices.css";
import { Cable } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Schemas } from "../api/types";
import type { Bot } from "../studio/bot";
import { bots, refreshBots } from "../studio/station";
import { clock, day } from "../ui/format";
import { Card, Chip, Facts, Placeholder } from "../ui/parts";
import { Pairing } from "./Pairing";
import { Xiaozhi } from "./Xiaozhi";

const TELEMETRY_MS = 1000;

export function Devices({ bot }: { bot: Bot }): VNode {
  useEffect(() => {
    void refreshBots();
    const timer = setInterval(refreshBots, TELEMETRY_MS);
    return () => clearInterval(timer);
  }, []);
  const peers = bots.value?.find(({ name }) => name === bot.name)?.peers ?? [];
  return (
    <main class="page devices">
      <Card title="Connected">
        {peers.map((peer) => (
          <Peer key={peer.id ?? peer.transport} peer={peer} />
        ))}
        {peers.length === 0 && (
          <Placeholder icon={Cable} title={`Nothing is connected to ${bot.name}`}>
            <p>
              Any browser can be its face, ears and voice:{" "}
              <a href={`/face?bot=${bot.name}`} target="_blank" rel="noreferrer">
                open the face page
              </a>
              .
            </p>
          </Placeholder>
        )}
      </Card>
      <Pairing bot={bot.name} />
      <Xiaozhi bot={bot.name} />
    </main>
  );
}

function Peer({ peer }: { peer: Schemas["PeerInfo"] }): VNode {
  const telemetry = Object.entries(peer.telemetry).map(([name, value]) => [
    name,
    JSON.stringify(value),
  ]);
  return (
    <article class="device stack">
      <div class="row wrap">
        <strong>{peer.id ?? "Microphone and speaker"}</strong>
        {peer.roles.map((role) => (
          <Chip key={role} tone="heard">
            {role}
          </Chip>
        ))}
        <span class="grow" />
        <span class="hint">
          {peer.transport}, since {day(peer.joinedAt)} {clock(peer.joinedAt)}
        </span>
      </div>
      <Facts of={{ ...Object.fromEntries(telemetry), Tools: peer.tools.join(", ") }} />
    </article>
  );
}
