import { defineConfig, type ProxyOptions } from "vite";

const target = process.env.STATION_URL ?? "http://127.0.0.1:8099";
/** The station refuses a foreign `Origin` or `Host`, and the dev server's are foreign. */
const station: ProxyOptions = { target, ws: true, changeOrigin: true, headers: { origin: target } };

export default defineConfig({
  build: {
    // The content security policy allows no `data:` scripts, so the worklet has to stay a file.
    assetsInlineLimit: 0,
    rolldownOptions: { input: ["index.html", "face.html"] },
  },
  server: { proxy: { "^/(api|ws)/": station } },
});
