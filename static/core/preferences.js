// Runs before the page is drawn, so that a chosen theme never flashes.
document.documentElement.dataset.theme = localStorage.getItem("sayso.theme") ?? "";

// The server writes times in this zone.
document.cookie = `sayso_zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}; path=/; max-age=31536000; samesite=lax`;
