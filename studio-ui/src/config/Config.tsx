import "./config.css";
import { LoaderCircle, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import type { Entry } from "../api/types";
import type { Bot } from "../studio/bot";
import { viewParams } from "../studio/route";
import { useLoad } from "../ui/hooks";
import { Await, Card, Placeholder, Segmented } from "../ui/parts";
import { grouped, matches } from "./groups";
import { ModelForm } from "./ModelForm";
import { Setting } from "./Setting";
import { useOwnScope } from "./scope";

const EVERY_BOT = "All bots";

export function Config({ bot }: { bot: Bot }): VNode {
  const botEntries = bot.settings.value;
  const [linkedSearch, linkedKey] = ["q", "key"].map((name) => viewParams.value.get(name) ?? "");
  if (botEntries) {
    const linkedEntry = bot.setting((linkedKey || linkedSearch || "").toUpperCase());
    // A new key makes a followed link choose its scope again.
    return (
      <SettingsPage key={linkedEntry?.key} {...{ bot, botEntries, linkedEntry, linkedSearch }} />
    );
  }
  return (
    <main class="centred">
      <Placeholder icon={LoaderCircle} title="Loading the settings" />
    </main>
  );
}

function SettingsPage(props: {
  bot: Bot;
  botEntries: Entry[];
  linkedEntry?: Entry;
  linkedSearch?: string;
}): VNode {
  const { bot, botEntries, linkedEntry, linkedSearch = "" } = props;
  const [own, setOwn] = useOwnScope(bot.name, botEntries, linkedEntry);
  const [search, setSearch] = useState(linkedSearch);
  useEffect(() => setSearch(linkedSearch), [linkedSearch]);
  const [changedOnly, setChangedOnly] = useState(false);
  const query = { bot: own ? bot.name : undefined };
  const loaded = useLoad(
    async () => ({ own, ...(await body(api.GET("/api/config", { params: { query } }))) }),
    [own, botEntries],
  );
  const change = async (key: string, value: unknown): Promise<void> => {
    setOwn(own);
    await api.PATCH("/api/config", { params: { query }, body: { [key]: value } });
    loaded.reload();
  };
  const isVisible = (entry: Entry): boolean =>
    matches(entry, search) && !(changedOnly && entry.source === "default");
  const thisBot = `Only ${bot.name}`;
  const current = { ...loaded, data: loaded.data?.own === own ? loaded.data : undefined };

  return (
    <main class="page config">
      <div class="row wrap filters">
        <input
          class="grow"
          type="search"
          aria-label="Search the settings"
          placeholder="Search the settings"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <Segmented
          label="Apply changes to"
          options={[EVERY_BOT, thisBot]}
          value={own ? thisBot : EVERY_BOT}
          onChange={(option) => setOwn(option === thisBot)}
        />
        <label class="row hint">
          <input
            type="checkbox"
            checked={changedOnly}
            onChange={() => setChangedOnly(!changedOnly)}
          />
          Changed only
        </label>
      </div>
      <Await loaded={current} what="the settings">
        {({ entries }) => (
          // Filtered settings are hidden and stay mounted, which keeps their unsaved text.
          <>
            {grouped(entries).map(([title, members]) => (
              <Card key={`${own} ${title}`} title={title} hidden={!members.some(isVisible)}>
                {title === "Language model" && (
                  <ModelForm bot={query.bot} entries={entries} onSaved={loaded.reload} />
                )}
                <div>
                  {members.map((entry) => (
                    <Setting
                      key={entry.key}
                      entry={entry}
                      bot={bot}
                      own={own}
                      hidden={!isVisible(entry)}
                      linked={entry.key === linkedEntry?.key}
                      change={(value) => change(entry.key, value)}
                    />
                  ))}
                </div>
              </Card>
            ))}
            {!entries.some(isVisible) && <Placeholder icon={SearchX} title="No setting matches" />}
          </>
        )}
      </Await>
    </main>
  );
}
