import "./perception.css";
import type { VNode } from "preact";
import { EraseBot, EraseRange } from "../privacy/Erase";
import { MuteSwitch } from "../privacy/Mute";
import type { Bot } from "../studio/bot";
import { viewParams } from "../studio/route";
import { MINUTE, SECOND } from "../ui/format";
import { useNow } from "../ui/hooks";
import { Card } from "../ui/parts";
import { Memories } from "./Memories";
import { Ring } from "./Ring";
import { Summary } from "./Summary";
import { Take } from "./takes/Take";
import { Takes } from "./takes/Takes";

export function Perception({ bot }: { bot: Bot }): VNode {
  const take = viewParams.value.get("take");
  if (take) return <Take key={take} bot={bot} name={take} />;
  return (
    <main class="page perception">
      <section class="card" aria-label="Mute">
        <MuteSwitch bot={bot} />
      </section>
      <div class="pair">
        <Ring bot={bot} />
        <div class="column">
          <Summary bot={bot} />
          <Memories bot={bot} />
        </div>
      </div>
      <Takes bot={bot} />
      <div class="pair">
        <Card title="Erase a range">
          <EraseRecent bot={bot.name} />
        </Card>
        <Card title={`Erase ${bot.name}`}>
          <EraseBot bot={bot} />
        </Card>
      </div>
    </main>
  );
}

/** Its end keeps up with the present, so that what was said a moment ago is not left behind. */
function EraseRecent({ bot }: { bot: string }): VNode {
  const now = useNow(SECOND);
  return <EraseRange bot={bot} range={{ from: now - 15 * MINUTE }} />;
}
