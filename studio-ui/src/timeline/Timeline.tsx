import "./timeline.css";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { ofKind } from "../api/types";
import type { Bot } from "../studio/bot";
import { viewParams } from "../studio/route";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/parts";
import { bindAddress } from "./address";
import { About, type Bundle, BundleBar, OpenBundle, readBundle } from "./bundle/Bundle";
import { bundleSource } from "./bundle/source";
import { Details } from "./details/Details";
import { EventList } from "./EventList";
import { onKey } from "./keys";
import { Lanes } from "./Lanes";
import { Minimap } from "./Minimap";
import { liveSource } from "./source";
import { Store } from "./store";
import { Toolbar } from "./Toolbar";

/** The bot's timeline, or that of a bundle in its place. */
export function Timeline({ bot }: { bot: Bot }): VNode {
  const [bundle, setBundle] = useState<Bundle>();
  const opening = useAction();
  // Every link is to this station's own past.
  useEffect(() => setBundle(undefined), [viewParams.value]);
  if (bundle) return <Recorded bundle={bundle} close={() => setBundle(undefined)} />;
  const open = (file: File): Promise<void> =>
    opening.run(async () => setBundle(await readBundle(file)));
  return (
    <Live bot={bot} problem={opening.error}>
      <OpenBundle busy={opening.busy} open={open} />
    </Live>
  );
}

function Live(props: { bot: Bot; problem: string; children: ComponentChildren }): VNode {
  const store = useMemo(() => new Store(liveSource(props.bot)), [props.bot]);
  const [linkProblem, setLinkProblem] = useState("");
  useEffect(() => bindAddress(store, setLinkProblem), [store]);
  useStarted(store);
  return <Panels store={store} tools={props.children} problem={props.problem || linkProblem} />;
}

function Recorded({ bundle, close }: { bundle: Bundle; close: () => void }): VNode {
  const store = useMemo(() => {
    const store = new Store(bundleSource(bundle));
    const spoken = ofKind(bundle.events, "transcript")[0]?.startedAt ?? Infinity;
    store.fit(Math.min(bundle.events[0]?.at ?? bundle.from, spoken));
    return store;
  }, [bundle]);
  useStarted(store);
  return (
    <>
      <BundleBar bundle={bundle} close={close} />
      <Panels store={store} about={<About bundle={bundle} store={store} />} />
    </>
  );
}

function useStarted(store: Store): void {
  useEffect(() => {
    const stop = store.start();
    const listen = (event: KeyboardEvent): void => onKey(store, event);
    addEventListener("keydown", listen);
    return () => {
      removeEventListener("keydown", listen);
      stop();
    };
  }, [store]);
}

/** `about` stands in the details while nothing is selected. */
function Panels(props: {
  store: Store;
  tools?: ComponentChildren;
  problem?: string;
  about?: VNode;
}): VNode {
  const { store } = props;
  return (
    <main class="timeline">
      <section class="card chart" aria-label="Timeline">
        <Toolbar store={store}>{props.tools}</Toolbar>
        <Problem>{props.problem}</Problem>
        <Minimap store={store} />
        <Lanes store={store} />
      </section>
      <Details store={store} about={props.about} />
      <EventList store={store} />
    </main>
  );
}
