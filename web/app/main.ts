import "../elements/index.ts";
import { AppElement } from "./app-element.ts";
import { startOffline } from "./offline.ts";
import { Page } from "./state/page.ts";
import { readSite } from "./state/site.ts";

const [site] = await Promise.all([readSite(), startOffline()]);
const app = new AppElement();
app.page = new Page(site);
document.body.append(app);
