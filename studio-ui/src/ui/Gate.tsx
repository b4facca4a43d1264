import { signal } from "@preact/signals";
import { KeyRound } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { api, locked, messageOf } from "../api/client";
import { submitting, useAction } from "./hooks";
import { Placeholder, Problem } from "./parts";

const linkProblem = signal("");

async function pair(token: string): Promise<void> {
  await api.POST("/api/pair", { body: { token } });
  locked.value = undefined;
  linkProblem.value = "";
}

/** Pairs with the token in the address, if there is one, and takes it out of the address. */
export async function pairFromLink(): Promise<void> {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  dispatchEvent(new PopStateEvent("popstate"));
  await pair(token).catch((error: unknown) => {
    linkProblem.value = messageOf(error);
  });
}

// A link that is pasted into an open page does not load it again.
addEventListener("hashchange", pairFromLink);

/** Shows its children unless the station wants a token, which `command` prints. */
export function Gate({
  command,
  children,
}: {
  command: string;
  children: ComponentChildren;
}): VNode {
  const [token, setToken] = useState("");
  const action = useAction();
  if (!locked.value) return <>{children}</>;
  const tooWeak = locked.value.status === 403 ? locked.value.message : "";
  return (
    <main class="centred">
      <Placeholder icon={KeyRound} title="Pair this browser">
        <p>
          Open a pairing link, or run <code>{command}</code> on the station's machine and paste the
          token here.
        </p>
        <form class="row" onSubmit={submitting(() => action.run(() => pair(token.trim())))}>
          <input
            type="password"
            aria-label="Token"
            placeholder="Token"
            autocomplete="off"
            required
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
          <button type="submit" class="primary" disabled={action.busy}>
            Pair
          </button>
        </form>
        <Problem>{action.error || linkProblem.value || tooWeak}</Problem>
      </Placeholder>
    </main>
  );
}
