# Users, permissions and secrets.
? >
  useradd adduser userdel deluser usermod groupadd addgroup groupdel delgroup groupmod gpasswd chpasswd newusers
  vipw dseditgroup sysadminctl ssh-copy-id htpasswd smbpasswd createuser dropuser setsebool semanage
: does: permit
  examples: |
    forbidden: usermod -aG sudo deploy
chage:
  does: permit
  instead:
    -l --list: read
  examples: |
    low: chage -l deploy
dscl:
  does: secret (Reads the directory of users)
  traits: single_dash
  when:
    -append -create -delete -passwd -merge -change append create delete passwd merge change: permit
  examples: |
    forbidden: dscl . -append /Groups/admin GroupMembership sam
passwd visudo:
  does: permit
  instead:
    -S --status -c --check: read
  examples: |
    low: visudo -c
    forbidden: passwd -d root
chmod:
  does: files
  flags: -v -f -c
  recursive: -R --recursive
  pattern: -x -w -r --reference
  operands: text write...
  when:
    "*+*s* *=*s* [2467][0-7][0-7][0-7]": system (Lets anyone run a file with its owner's rights)
    777 0777 666 a+rwx o+w a+w: change (Lets every user change the files)
  examples: |
    medium: chmod +x run.sh
    high: chmod u+s tool
    high: chmod -R 777 /
chown chgrp:
  does: change (Gives files to another owner)
  recursive: -R --recursive
  pattern: --reference
  operands: text write...
  examples: |
    medium: chown -R app:app uploads
    high: chown app /etc/hosts
setfacl setcap chattr chcon chsh:
  does: system (`{name}` changes special rights or attributes)
  values: -m -x
  operands: write
  examples: |
    high: setcap cap_net_raw+ep tool
ssh-keygen:
  does: change (Makes or changes SSH keys)
  flags: -v
  values: -f -E
  instead:
    -l -F: read
  examples: |
    low: ssh-keygen -lf ~/.ssh/id_ed25519.pub
    medium: ssh-keygen -t ed25519
ssh-add:
  does: secret
  instead:
    -l -L: read
  examples: |
    low: ssh-add -l
gpg gpg2:
  does: secret
  values: --keyid-format
  when:
    --delete-secret-keys --delete-secret-key --delete-secret-and-public-key: destroy
  instead:
    -k --list-keys --verify --fingerprint --list-public-keys --list-sigs --show-keys -K --list-secret-keys: read
  examples: |
    low: gpg --list-keys
    medium: gpg --export-secret-keys
openssl:
  traits: single_dash
  commands:
    version|rand: {does: read, flags: -a -hex -base64}
    x509|crl|req|verify|dgst|sha256|sha1|md5|ciphers|asn1parse:
      does: read
      flags: >
        -noout -text -dates -enddate -startdate -subject -issuer -fingerprint -serial -sha256 -sha1 -modulus -sha512
        -md5 -pubkey -purpose -hash -subject_hash -email -ocsp_uri -verify -v
      values: -in -inform -ext -checkend -CAfile -nameopt -certopt -untrusted -CApath -checkhost
      takes: {-out: write}
    s_client:
      does: read
      flags: -showcerts -brief -tls1_2 -tls1_3 -status -quiet -prexit -tls1 -tls1_1 -verify_return_error -4 -6
      values: -connect -servername -alpn -starttls -CAfile -cipher -verify_hostname
      reader: socket
    rsa|pkey|ec|pkcs12: secret
  examples: |
    low: openssl x509 -in site.pem -noout -dates
    low: echo | openssl s_client -connect example.com:443
    medium: openssl rsa -in site.key
vault bao:
  traits: live
  flags: any
  commands:
    status|version: read
    policy|secrets|auth|kv list: read
    policy read: read
    policy|auth write|delete|enable|disable: permit
    token create|revoke: permit
    kv get: secret
    read: secret
    secrets disable: destroy
    operator seal: system
  examples: |
    medium: vault kv get secret/shop
    forbidden: vault policy write admin admin.hcl
doppler:
  does: secret
  values: -p -c --project --config
  operands: text
  traits: guess
  commands:
    secrets delete|set|upload|download|get|substitute: {does: secret, traits: guess}
    secrets: {does: secret, instead: {--only-names: read}}
  examples: |
    low: doppler secrets --only-names
    medium: doppler secrets
    medium: doppler secrets get KEY --only-names
op pass gopass bw sops security secret-tool keyring ansible-vault infisical:
  does: secret
  traits: guess
  examples: |
    medium: op read op://shop/db/password
certbot:
  commands:
    certificates: read
    revoke|delete: destroy
  examples: |
    high: certbot revoke --cert-name example.com
