import "../styles/base.css";
import "./phone.css";
import { render, type VNode } from "preact";
import { locked } from "../api/client";
import { Gate, pairFromLink } from "../ui/Gate";
import { keepAwake } from "./awake";
import { FacePage } from "./FacePage";

/** Deleting a bot revokes its tokens, and the station then tells this page nothing more. */
function RevocationNotice(): VNode | null {
  return locked.value?.message.includes("revoked") ? (
    <div class="notices">
      <p role="status" data-tone="bad">
        This browser's token has been revoked, or its bot has been deleted
      </p>
    </div>
  ) : null;
}

const named = new URLSearchParams(location.search).get("bot") || "orbit";
const bot = encodeURIComponent(named.toLowerCase());
document.title = `${bot} · Station`;
keepAwake();
void pairFromLink().then(() => {
  render(
    <>
      <RevocationNotice />
      <Gate command={`station token --bot ${bot}`}>
        <FacePage bot={bot} />
      </Gate>
    </>,
    document.body,
  );
});
