import "./home.css";
import type { VNode } from "preact";
import type { Bot } from "../studio/bot";
import { FirstRun } from "./FirstRun";
import { Levers } from "./Levers";
import { Stage } from "./Stage";
import { Transcript } from "./Transcript";

export function Home({ bot }: { bot: Bot }): VNode {
  return (
    <main class="home">
      <Stage bot={bot} />
      <div class="talk">
        <FirstRun bot={bot} />
        <Transcript bot={bot} />
      </div>
      <Levers bot={bot} />
    </main>
  );
}
