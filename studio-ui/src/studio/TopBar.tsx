import { Mic, Moon, Sun, Volume2, VolumeX } from "lucide-preact";
import type { VNode } from "preact";
import { EstopButton } from "../body/Estop";
import icon from "../styles/icon.svg";
import { IconButton } from "../ui/parts";
import { theme, toggleTheme } from "../ui/theme";
import { BotPicker } from "./BotPicker";
import type { Bot } from "./bot";
import { viewName } from "./route";
import { VIEWS } from "./views";

export function TopBar({ bot }: { bot?: Bot }): VNode {
  const dark = theme.value === "dark";
  return (
    <header class="top-bar">
      <a class="brand" href="#home" aria-label="Station">
        <img src={icon} alt="" width={26} height={26} />
        <span>Station</span>
      </a>
      <BotPicker />
      <nav aria-label="Views">
        {VIEWS.map((view) => (
          <a
            key={view.id}
            href={`#${view.id}`}
            title={view.title}
            aria-label={view.title}
            aria-current={view.id === viewName.value && "page"}
          >
            <view.icon size={16} />
            <span>{view.title}</span>
          </a>
        ))}
      </nav>
      <div class="row">
        {bot && <Sound bot={bot} />}
        <IconButton
          icon={dark ? Sun : Moon}
          label={dark ? "Use the light theme" : "Use the dark theme"}
          onClick={toggleTheme}
        />
        {bot && <EstopButton body={bot.body} />}
      </div>
    </header>
  );
}

function Sound({ bot: { speaker, microphone } }: { bot: Bot }): VNode {
  const silent = speaker.muted.value || speaker.blocked.value;
  return (
    <>
      {microphone.state.value === "on" && (
        <IconButton
          icon={Mic}
          label="The microphone is on: turn it off"
          pressed
          onClick={() => microphone.stop()}
        />
      )}
      <IconButton
        icon={silent ? VolumeX : Volume2}
        label={silent ? "Play the voice in this browser" : "Mute the voice in this browser"}
        onClick={() => speaker.setMuted(!silent)}
      />
    </>
  );
}
