import type { VNode } from "preact";
import type { Schemas } from "../api/types";
import { clock, day, MINUTE } from "../ui/format";
import { Chip } from "../ui/parts";

function formatMinute(time: number): string {
  return `${day(time)} ${clock(time, MINUTE)}`;
}

/** One row of the token list. */
export function Grant(props: {
  grant: Schemas["Grant"];
  rename: (name: string) => void;
  revoke: () => void;
}): VNode {
  const { id, name, bot, createdAt, lastUsedAt } = props.grant;
  const promptForName = (): void => {
    const newName = prompt("A name for this token", name ?? "");
    if (newName !== null) props.rename(newName);
  };
  const confirmRevocation = (): void => {
    const question = `Revoke ${name ?? id}? Whoever uses it is disconnected, and has to pair again.`;
    if (confirm(question)) props.revoke();
  };
  return (
    <div class="device row wrap">
      {name ? <strong dir="auto">{name}</strong> : <code>{id}</code>}
      <Chip tone={bot ? "heard" : "warn"}>{bot ? `device of ${bot}` : "admin"}</Chip>
      <span class="hint grow about">
        Created {formatMinute(createdAt)} ·{" "}
        {lastUsedAt ? `last used ${formatMinute(lastUsedAt)}` : "no use recorded"}
      </span>
      <button type="button" onClick={promptForName}>
        Rename
      </button>
      <button type="button" onClick={confirmRevocation}>
        Revoke
      </button>
    </div>
  );
}
