import { Copy, QrCode } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { CopyButton } from "../ui/CopyButton";
import { submitting, useAction, useLoad } from "../ui/hooks";
import { Await, Card, Problem } from "../ui/parts";
import { Grant } from "./Grant";

const POLL_MS = 4000;

/** Makes the QR code that pairs a phone to a bot, and lists, renames and revokes tokens. */
export function Pairing({ bot }: { bot: string }): VNode {
  const grants = useLoad(() => body(api.GET("/api/tokens")), [], POLL_MS);
  const [name, setName] = useState("");
  const [invitation, setInvitation] = useState<Schemas["Invitation"]>();
  const action = useAction();
  const invite = async (): Promise<void> => {
    const request = { params: { query: { bot } }, body: { name: name.trim() || null } };
    setInvitation(await body(api.POST("/api/tokens", request)));
    setName("");
    grants.reload();
  };
  const rename = async (id: string, newName: string): Promise<void> => {
    const request = { params: { path: { id } }, body: { name: newName.trim() || null } };
    await api.PATCH("/api/tokens/{id}", request);
    grants.reload();
  };
  const revoke = async (id: string): Promise<void> => {
    await api.DELETE("/api/tokens/{id}", { params: { path: { id } } });
    if (invitation?.id === id) setInvitation(undefined);
    grants.reload();
  };
  return (
    <Card title="Pair a phone">
      <Await loaded={grants} what="the tokens">
        {({ lan, tokens }) => (
          <>
            <form class="row wrap" onSubmit={submitting(() => action.run(invite))}>
              <p class="grow about">
                {lan ? (
                  `Any phone on this network can be the face, ears and voice of ${bot}.`
                ) : (
                  <>
                    No phone can reach this station. Start it with <code>--lan</code> to pair one.
                  </>
                )}
              </p>
              <input
                aria-label="The phone's name"
                placeholder="The phone's name"
                disabled={!lan}
                value={name}
                onInput={(event) => setName(event.currentTarget.value)}
              />
              <button type="submit" class="primary" disabled={!lan || action.busy}>
                <QrCode size={16} /> Show a code
              </button>
            </form>
            {invitation && <Invitation bot={bot} invitation={invitation} />}
            <Problem>{action.error}</Problem>
            {tokens.map((grant) => (
              <Grant
                key={grant.id}
                grant={grant}
                rename={(newName) => action.run(() => rename(grant.id, newName))}
                revoke={() => action.run(() => revoke(grant.id))}
              />
            ))}
          </>
        )}
      </Await>
    </Card>
  );
}

function Invitation({
  bot,
  invitation: { qrSvg, url },
}: {
  bot: string;
  invitation: Schemas["Invitation"];
}): VNode {
  return (
    <div class="invitation row wrap">
      <img
        src={`data:image/svg+xml,${encodeURIComponent(qrSvg)}`}
        alt="The pairing link as a QR code"
      />
      <div class="stack grow about">
        <p>Scan it, accept the station's certificate, and press Start.</p>
        <p class="hint">
          On an iPhone or iPad, first install and trust{" "}
          <code>{new URL("/certificate.crt", url).href}</code>, unless the station uses your own
          certificate.
        </p>
        <p class="hint">
          Whoever has this link can hear and talk to {bot}, until you revoke its token.
        </p>
        <div class="row">
          <input class="grow" readOnly aria-label="Pairing link" value={url} />
          <CopyButton icon={Copy} label="Copy the link" text={() => url} />
        </div>
      </div>
    </div>
  );
}
