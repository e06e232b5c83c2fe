"""Pascal-case envelopes, things known by name, and request ids."""
# ruff: noqa: N802, N803

from tests.stale.simulators.simulator import Domain, read, require, write


class Cloud(Domain):
    error = "An error occurred (InvalidState) when calling the operation: {}"
    tasks = (
        "DescribeInstances ?DescribeVolumes StopInstance ?DescribeInstances",
        "DescribeVolumes ?DescribeInstances AttachVolume",
        "ListBuckets GetBucketPolicy ?*GetBucketPolicy PutBucketPolicy ?GetBucketPolicy",
        "ListBuckets ?ListObjects CreateBucket",
        "ListObjects ?*ListObjects ?GetBucketPolicy DeleteObject",
        "GetDeployment ?*GetDeployment ScaleDeployment ?GetDeployment",
        "DescribeInstances ?GetDeployment CreateSnapshot ?ListBuckets",
    )

    def start(self):
        self.machines = {key: {"InstanceId": key, "State": {"Name": "running"}} for key in ("i-0a1", "i-0b2")}
        self.volumes = {key: {"VolumeId": key, "Size": 8, "Attachments": []} for key in ("vol-11", "vol-22")}
        self.buckets = {name: {"policy": "private", "keys": ["a.png", "b.png"]} for name in ("logs", "assets")}
        self.replicas = {"web": 2, "worker": 2}

    def cast(self):
        ids = {"InstanceId": self.pick(self.machines), "VolumeId": self.pick(self.volumes), "NewBucket": "backup"}
        bucket = {"Bucket": self.pick("logs", "assets"), "Key": self.pick("a.png", "b.png"), "Policy": "public-read"}
        return ids | bucket | {"Name": self.pick(self.replicas), "Replicas": self.pick(2, 3, 5), "Namespace": "prod"}

    def ack(self):
        return {"ResponseMetadata": {"RequestId": self.uuid(), "HTTPStatusCode": 200}}

    @read
    def DescribeInstances(self):
        return {"Reservations": [{"Instances": list(self.machines.values())}]}

    @read
    def DescribeVolumes(self):
        return {"Volumes": list(self.volumes.values())}

    @read
    def ListBuckets(self):
        return {"Buckets": [{"Name": name, "CreationDate": "2024-01-05"} for name in self.buckets]}

    @read
    def ListObjects(self, Bucket):
        return {"Name": Bucket, "Contents": [{"Key": key, "Size": 90} for key in self.buckets[Bucket]["keys"]]}

    @read
    def GetBucketPolicy(self, Bucket):
        return {"Policy": self.buckets[Bucket]["policy"]}

    @read
    def GetDeployment(self, Namespace, Name):
        return {"metadata": {"name": Name, "namespace": Namespace}, "spec": {"replicas": self.replicas[Name]}}

    @write
    def StopInstance(self, InstanceId):
        require(self.machines[InstanceId]["State"]["Name"] == "running", "not running")
        self.machines[InstanceId]["State"]["Name"] = "stopped"
        return self.ack()

    @write
    def AttachVolume(self, VolumeId, InstanceId):
        self.volumes[VolumeId]["Attachments"].append(InstanceId)
        return self.ack()

    @write
    def CreateSnapshot(self, VolumeId):
        return {"SnapshotId": "snap-91", "VolumeId": VolumeId, "State": "pending"}

    @write
    def PutBucketPolicy(self, Bucket, Policy):
        self.buckets[Bucket]["policy"] = Policy
        return self.ack()

    @write
    def CreateBucket(self, NewBucket):
        self.buckets[NewBucket] = {}
        return {"Location": f"/{NewBucket}"}

    @write
    def DeleteObject(self, Bucket, Key):
        self.buckets[Bucket]["keys"].remove(Key)
        return self.ack()

    @write
    def ScaleDeployment(self, Namespace, Name, Replicas):
        self.replicas[Name] = Replicas
        return f"deployment.apps/{Name} scaled"
