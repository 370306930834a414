// data-passkey="get|create"  a form that asks the browser for a passkey before it is sent

// WebAuthn binds a passkey to a domain, and an IP address is not one.
const passkeysWork = "PublicKeyCredential" in window && !/^[\d.]+$|^\[/.test(location.hostname);

for (const form of document.querySelectorAll("form[data-passkey]")) {
  if (passkeysWork) form.hidden = false;
  else form.querySelector("[data-when=unavailable]")?.removeAttribute("hidden");
  form.querySelector("button").disabled = !passkeysWork;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      form.elements.credential.value = JSON.stringify(await askForPasskey(form));
      form.submit();
    } catch {
      form.querySelector("[data-when=failed]").hidden = false;
    }
  });
}

async function askForPasskey(form) {
  const given = form.querySelector("script[type='application/json']");
  const options = given ? JSON.parse(given.textContent) : await fetchOptions(form.action);
  if (form.dataset.passkey === "get") return window.webauthnJSON.get(options);
  // A key that the device keeps itself can sign its holder in with no name or password.
  Object.assign(options.publicKey.authenticatorSelection, { residentKey: "preferred", userVerification: "preferred" });
  return window.webauthnJSON.create(options);
}

async function fetchOptions(address) {
  const response = await fetch(address, { headers: { Accept: "application/json" } });
  return (await response.json()).request_options;
}
