import {
  Cable,
  ChartNoAxesGantt,
  Disc,
  Ear,
  HeartPulse,
  House,
  type LucideIcon,
  PersonStanding,
  SlidersHorizontal,
} from "lucide-preact";
import type { FunctionComponent } from "preact";
import { Body } from "../body/Body";
import { Capture } from "../capture/Capture";
import { Config } from "../config/Config";
import { Devices } from "../devices/Devices";
import { Health } from "../health/Health";
import { Home } from "../home/Home";
import { Perception } from "../perception/Perception";
import { Timeline } from "../timeline/Timeline";
import type { Bot } from "./bot";

interface View {
  /** The view is at `/#id`. */
  id: string;
  title: string;
  icon: LucideIcon;
  View: FunctionComponent<{ bot: Bot }>;
}

export const VIEWS: View[] = [
  { id: "home", title: "Home", icon: House, View: Home },
  { id: "timeline", title: "Timeline", icon: ChartNoAxesGantt, View: Timeline },
  { id: "perception", title: "Perception", icon: Ear, View: Perception },
  { id: "capture", title: "Capture", icon: Disc, View: Capture },
  { id: "health", title: "Health", icon: HeartPulse, View: Health },
  { id: "body", title: "Body", icon: PersonStanding, View: Body },
  { id: "devices", title: "Devices", icon: Cable, View: Devices },
  { id: "config", title: "Settings", icon: SlidersHorizontal, View: Config },
];
