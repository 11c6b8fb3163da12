package object

// Manager is Portico's name as a field manager, and in the ManagedByLabel of the objects that it makes.
const Manager = "portico"

// ManagedByLabel is Kubernetes' label for the tool that manages an object.
const ManagedByLabel = "app.kubernetes.io/managed-by"
