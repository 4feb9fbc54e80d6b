# Lets the window make the user namespaces of its sandbox. It confines nothing.
abi <abi/4.0>,

profile ${executable} "/opt/${sanitizedProductName}/${executable}-window" flags=(unconfined) {
  userns,
}
