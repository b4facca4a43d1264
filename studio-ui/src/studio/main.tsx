import "../styles/base.css";
import "./studio.css";
import { render } from "preact";
import { Gate, pairFromLink } from "../ui/Gate";
import { App } from "./App";
import { watchStation } from "./station";

void pairFromLink().then(() => {
  render(
    <Gate command="station token">
      <App />
    </Gate>,
    document.body,
  );
  void watchStation();
});
