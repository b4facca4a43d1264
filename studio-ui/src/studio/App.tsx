import { Bot as BotIcon, Compass, HardDrive, LoaderCircle, Unplug } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { BodyBanners } from "../body/Estop";
import { CaptureBanner } from "../capture/Capture";
import { ErasedBanner } from "../privacy/Erase";
import { MuteBanner } from "../privacy/Mute";
import { describeMissingBot, sentence } from "../ui/format";
import { Placeholder } from "../ui/parts";
import { NewBot } from "./BotPicker";
import { Bot } from "./bot";
import { botName, viewName } from "./route";
import { bots, health, outage } from "./station";
import { TopBar } from "./TopBar";
import { VIEWS } from "./views";

export function App(): VNode {
  const name = botName.value;
  const shownName = useRef<string>(undefined);
  if (bots.value?.some((bot) => bot.name === name)) {
    shownName.current = name;
    return <Workspace key={name} name={name} />;
  }
  return (
    <>
      <TopBar />
      <main class="centred">
        {bots.value ? <UnknownBot name={name} deleted={shownName.current === name} /> : <Waiting />}
      </main>
    </>
  );
}

function Workspace({ name }: { name: string }): VNode {
  const bot = useMemo(() => new Bot(name), [name]);
  useEffect(() => () => bot.close(), [bot]);
  const view = VIEWS.find(({ id }) => id === viewName.value);
  useEffect(() => {
    document.title = `${name} · ${view?.title ?? "Studio"} · Station`;
  }, [name, view]);
  return (
    <>
      <TopBar bot={bot} />
      <OutageBanner bot={bot} />
      <RecordingBanner />
      <BodyBanners body={bot.body} />
      <MuteBanner bot={bot} />
      <CaptureBanner bot={bot} />
      <ErasedBanner />
      {view ? (
        <view.View bot={bot} />
      ) : (
        <main class="centred">
          <Placeholder icon={Compass} title="The Studio has no such view">
            <a href="#home">Go to Home</a>
          </Placeholder>
        </main>
      )}
    </>
  );
}

function OutageBanner({ bot }: { bot: Bot }): VNode | null {
  const problem = outage.value?.message || bot.feed.problem.value;
  return problem ? (
    <p class="banner" role="alert">
      <Unplug size={16} />
      <span>
        <strong>Disconnected.</strong> {sentence(problem)}. Trying again; what you see may be old.
      </span>
    </p>
  ) : null;
}

function RecordingBanner(): VNode | null {
  const problem = health.value?.problem;
  return problem ? (
    <p class="banner" role="alert">
      <HardDrive size={16} />
      <span>
        <strong>Not recording.</strong> {sentence(problem)}. The timeline resumes once the disk has
        room and can be written.
      </span>
    </p>
  ) : null;
}

function Waiting(): VNode {
  if (!outage.value) return <Placeholder icon={LoaderCircle} title="Connecting to the station" />;
  const { starting, message } = outage.value;
  return (
    <Placeholder
      icon={starting ? LoaderCircle : Unplug}
      title={starting ? "The station is starting" : "No answer from the station"}
    >
      <p>{sentence(message)}</p>
      <p>This page carries on by itself.</p>
    </Placeholder>
  );
}

function UnknownBot({ name, deleted }: { name: string; deleted: boolean }): VNode {
  return (
    <Placeholder icon={BotIcon} title={describeMissingBot(name, deleted)}>
      <p>Pick another above, or create it.</p>
      <NewBot suggested={name} />
    </Placeholder>
  );
}
