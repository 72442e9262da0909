"""Runs a compute shader on lavapipe. Needs the Python of `peers.sh vulkan`.

    lavapipe.py JOB.json

The job is a `shader_cases.Case` with a `module`, and a count to `repeat`. What the first dispatch leaves
in each resource's FILE goes to FILE.lavapipe. The least time of the later ones is printed, in seconds.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import vulkan as vk  # type: ignore[import-not-found]

Json = dict[str, Any]


class Device:
    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        physical = vk.vkEnumeratePhysicalDevices(instance)[0]
        info = vk.VkDeviceCreateInfo(
            pQueueCreateInfos=[vk.VkDeviceQueueCreateInfo(queueCount=1, pQueuePriorities=[1.0])],
            pEnabledFeatures=vk.vkGetPhysicalDeviceFeatures(physical),
        )
        self.handle = vk.vkCreateDevice(physical, info, None)
        self.queue = vk.vkGetDeviceQueue(self.handle, 0, 0)
        self.pool = self.create("CommandPool")

    def create(self, kind: str, **fields: object) -> object:
        return getattr(vk, f"vkCreate{kind}")(self.handle, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)

    def back(self, kind: str, resource: object) -> object:
        """Gives a buffer or an image memory, of lavapipe's only type."""
        size = getattr(vk, f"vkGet{kind}MemoryRequirements")(self.handle, resource).size
        memory = vk.vkAllocateMemory(self.handle, vk.VkMemoryAllocateInfo(allocationSize=size), None)
        getattr(vk, f"vkBind{kind}Memory")(self.handle, resource, memory, 0)
        return memory

    def run(self, *commands: tuple[Any, ...]) -> float:
        """Records calls, runs them, and gives the seconds that running took."""
        info = vk.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=1)
        buffer = vk.vkAllocateCommandBuffers(self.handle, info)[0]
        vk.vkBeginCommandBuffer(buffer, vk.VkCommandBufferBeginInfo())
        for function, *arguments in commands:
            function(buffer, *arguments)
        vk.vkEndCommandBuffer(buffer)
        submission = vk.VkSubmitInfo(pCommandBuffers=[buffer])
        start = time.perf_counter()
        vk.vkQueueSubmit(self.queue, 1, submission, None)
        vk.vkQueueWaitIdle(self.queue)
        return time.perf_counter() - start


class Buffer:
    def __init__(self, device: Device, resource: Json) -> None:
        self.device, self.resource = device, resource
        self.kind = getattr(vk, f"VK_DESCRIPTOR_TYPE_{resource['kind']}")
        data = Path(resource["file"]).read_bytes()
        uses = ["TRANSFER_SRC", "TRANSFER_DST", "UNIFORM_BUFFER", "STORAGE_BUFFER"]
        usage = sum(getattr(vk, f"VK_BUFFER_USAGE_{use}_BIT") for use in uses)
        self.buffer = device.create("Buffer", size=len(data), usage=usage)
        self.bytes = vk.vkMapMemory(device.handle, device.back("Buffer", self.buffer), 0, len(data), 0)
        self.bytes[:] = data

    def describe(self) -> Json:
        return {"pBufferInfo": [vk.VkDescriptorBufferInfo(buffer=self.buffer, range=len(self.bytes))]}

    def save(self) -> None:
        Path(self.resource["file"] + ".lavapipe").write_bytes(self.bytes[:])


class Image(Buffer):
    """A 2D image of rgba8, and the buffer that its texels pass through."""

    def __init__(self, device: Device, resource: Json) -> None:
        super().__init__(device, resource)
        extent, texel = vk.VkExtent3D(*resource["size"], 1), vk.VK_FORMAT_R8G8B8A8_UNORM
        uses = ["TRANSFER_SRC", "TRANSFER_DST", "SAMPLED", "STORAGE"]
        self.image = device.create(
            "Image",
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=texel,
            extent=extent,
            mipLevels=1,
            arrayLayers=1,
            samples=1,
            usage=sum(getattr(vk, f"VK_IMAGE_USAGE_{use}_BIT") for use in uses),
        )
        device.back("Image", self.image)
        colour, general = vk.VK_IMAGE_ASPECT_COLOR_BIT, vk.VK_IMAGE_LAYOUT_GENERAL
        whole = vk.VkImageSubresourceRange(colour, 0, 1, 0, 1)
        self.view = device.create(
            "ImageView",
            image=self.image,
            viewType=vk.VK_IMAGE_VIEW_TYPE_2D,
            format=texel,
            subresourceRange=whole,
        )
        layers = vk.VkImageSubresourceLayers(colour, 0, 0, 1)
        self.copies = [vk.VkBufferImageCopy(imageSubresource=layers, imageExtent=extent)]
        barrier = vk.VkImageMemoryBarrier(newLayout=general, image=self.image, subresourceRange=whole)
        stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        device.run(
            (vk.vkCmdPipelineBarrier, stages, stages, 0, 0, None, 0, None, 1, [barrier]),
            (vk.vkCmdCopyBufferToImage, self.buffer, self.image, general, 1, self.copies),
        )

    def describe(self) -> Json:
        info = vk.VkDescriptorImageInfo(imageView=self.view, imageLayout=vk.VK_IMAGE_LAYOUT_GENERAL)
        return {"pImageInfo": [info]}

    def save(self) -> None:
        general = vk.VK_IMAGE_LAYOUT_GENERAL
        self.device.run((vk.vkCmdCopyImageToBuffer, self.image, general, self.buffer, 1, self.copies))
        super().save()


def bind(device: Device, resources: list[Buffer]) -> tuple[object, object]:
    """A descriptor set with the resources at bindings 0, 1 and so on, and its layout."""
    stage = vk.VK_SHADER_STAGE_COMPUTE_BIT
    bindings = [vk.VkDescriptorSetLayoutBinding(at, item.kind, 1, stage) for at, item in enumerate(resources)]
    layout = device.create("DescriptorSetLayout", pBindings=bindings)
    sizes = [vk.VkDescriptorPoolSize(item.kind, 1) for item in resources]
    pool = device.create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
    info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
    descriptors = vk.vkAllocateDescriptorSets(device.handle, info)[0]
    for at, item in enumerate(resources):
        write = vk.VkWriteDescriptorSet(
            dstSet=descriptors, dstBinding=at, descriptorCount=1, descriptorType=item.kind, **item.describe()
        )
        vk.vkUpdateDescriptorSets(device.handle, 1, [write], 0, None)
    return descriptors, layout


def dispatch_commands(device: Device, job: Json, resources: list[Buffer]) -> list[tuple[Any, ...]]:
    stage, point = vk.VK_SHADER_STAGE_COMPUTE_BIT, vk.VK_PIPELINE_BIND_POINT_COMPUTE
    descriptors, set_layout = bind(device, resources)
    ranges = [vk.VkPushConstantRange(stage, 0, 4)]
    layout = device.create("PipelineLayout", pSetLayouts=[set_layout], pPushConstantRanges=ranges)
    code = Path(job["module"]).read_bytes()
    module = device.create("ShaderModule", codeSize=len(code), pCode=code)
    constant, push = (vk.ffi.new("uint32_t*", job[name] or 0) for name in ("constant", "push"))
    entries = [vk.VkSpecializationMapEntry(0, 0, 4)]
    chosen = (
        vk.VkSpecializationInfo(pMapEntries=entries, dataSize=4, pData=constant) if job["constant"] else None
    )
    shader = vk.VkPipelineShaderStageCreateInfo(
        stage=stage, module=module, pName="main", pSpecializationInfo=chosen
    )
    info = vk.VkComputePipelineCreateInfo(stage=shader, layout=layout)
    return [
        (vk.vkCmdBindPipeline, point, vk.vkCreateComputePipelines(device.handle, None, 1, [info], None)[0]),
        (vk.vkCmdBindDescriptorSets, point, layout, 0, 1, [descriptors], 0, None),
        (vk.vkCmdPushConstants, layout, stage, 0, 4, push),
        (vk.vkCmdDispatch, *job["groups"], 1),
    ]


def main() -> None:
    job, device = json.loads(Path(sys.argv[1]).read_text()), Device()
    resources = [(Image if resource["size"] else Buffer)(device, resource) for resource in job["resources"]]
    commands = dispatch_commands(device, job, resources)
    device.run(*commands)
    for resource in resources:
        resource.save()
    print(min(device.run(*commands) for _ in range(job["repeat"])))


if __name__ == "__main__":
    main()
